from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from lacking import lacking
from lemmaformer.cli import main
from lemmaformer.evidence.suite.coq import INSTALL, installed

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `cli("info", path).status`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Run(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def installed_coq():
    found = installed()
    if found is None:
        lacking(f"Coq: {INSTALL}")
    return found
