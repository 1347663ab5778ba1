import pytest

from lacking import lacking
from lemmaformer.evidence.coq_sources import Development
from lemmaformer.evidence.suite.coq import building
from lemmaformer.files import bundled


@pytest.fixture(scope="session")
def coq(installed_coq):
    """Compile a text against the development: `coq(text).ok`, and `.output`."""
    with building(Development(bundled("proofs") / "formal"), installed_coq, jobs=1) as build:
        if not build.ask("From Interval Require Tactic.\n").ok:
            lacking("Coq's Interval library: sudo apt-get install libcoq-interval")
        yield build.ask
