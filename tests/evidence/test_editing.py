"""A reader edits cells and runs them again, in a real kernel, as JupyterLab would send them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from lacking import lacking

CELLS = {
    "early": "SIDE = 2",
    "declare": "from lemmaformer.evidence import ALL, Statement, at_most, equal\n"
    "s = Statement('a/b', title='T', parts={'values': 'v', 'size': 's'})",
    "parameter": "HEIGHT = 3",
    "network": "weights = [HEIGHT, SIDE]\ndef top():\n    return max(weights)",
    "plot": "xs = [w / 2 for w in weights]",
    "claim": "s.claim('size', 'small', at_most(top(), 5, sizes=ALL))",
    "base": "s.step('values', 'base', equal(1, 1, sizes=ALL))",
    "step": "s.step('values', 'step', equal(2, 2, sizes=ALL))",
    "conclude": "s.conclude('values', 'so', frame='induction')",
    "control": "s.control('size', 'too small', at_most(top(), 0))",
    "verdict": "s.verdict('Fine.')",
}
PASS = (
    "a/b: holds (written proof)\n    values  written proof\n    size    solver proof\n"
    "As printed: true, resting on prose. Fine.\n"
)
STALE = "earlier cells have been run since"


RESET = """
import sys
shell = get_ipython()
for event in ("pre_run_cell", "post_run_cell"):
    for callback in list(shell.events.callbacks[event]):
        if callback.__module__.startswith("lemmaformer"):
            shell.events.unregister(event, callback)
for name in [name for name in sys.modules if name.startswith("lemmaformer.evidence")]:
    del sys.modules[name]
shell.reset()
"""
"""Quicker than a restart: the kernel forgets its variables, its history and our modules."""


class Reader:
    """A notebook's cells as they now stand, and a kernel that runs them."""

    def __init__(self, client, with_ids, cells=CELLS):
        self.client, self.with_ids, self.cells = client, with_ids, dict(cells)
        self.run("reset", RESET)
        del self.cells["reset"]

    def run(self, name, source=None, deleted=(), **content):
        """Run a cell, after editing or adding it, and return what it printed or raised."""
        self.cells[name] = self.cells[name] if source is None else source
        request = self.client.session.msg(
            "execute_request",
            {"code": self.cells[name], "silent": False, "stop_on_error": False, **content},
            metadata={"cellId": name, "deletedCells": deleted} if self.with_ids else {},
        )
        self.client.shell_channel.send(request)
        text = ""
        while True:
            message = self.client.get_iopub_msg(timeout=300)
            content = message["content"]
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                text += content.get("text", "") + "\n".join(content.get("traceback", ()))
                if content.get("execution_state") == "idle":
                    return text

    def run_from(self, first):
        """Run the cells from one to the last, and then the verdict."""
        names = list(self.cells)
        for name in names[names.index(first) :]:
            if name != "verdict":
                self.run(name)
        return self.run("verdict")

    def obey(self):
        """Ask for the verdict, which must be refused, and do what the message says."""
        opening = re.search("the cell that begins `(.*)`", self.run("verdict"))[1]
        return self.run_from(next(n for n, text in self.cells.items() if text.startswith(opening)))


@pytest.fixture(scope="module")
def kernel():
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(timeout=300)
        yield client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture(params=[True, False], ids=["with cell IDs", "without"])
def with_ids(request):
    return request.param


def started(kernel, with_ids):
    reader = Reader(kernel, with_ids)
    assert reader.run_from("early") == PASS
    return reader


def test_a_cell_that_is_run_again_replaces_its_records(kernel, with_ids):
    reader = started(kernel, with_ids)
    assert reader.run("verdict") == reader.run_from("control") == PASS
    for name in ("base", "step", "plot", "early"):
        reader.run(name)
        assert reader.obey() == PASS
    assert "2 steps" in reader.run("conclude")

    for name, old, false in [("claim", "5", "1"), ("step", "2, 2", "2, 3")]:
        assert "false as it stands" in reader.run(name, CELLS[name].replace(old, false))
        assert "a claim failed" in reader.obey()
        reader.run(name, CELLS[name].replace("sizes", " sizes").replace("'small'", "'mended'"))
        assert reader.obey() == PASS

    reader.run("step", CELLS["step"].replace("ALL", "'N = 2'"))
    assert "values  proof-at-size" in reader.obey()


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("early", "SIDE = 9"),
        ("parameter", "HEIGHT = 9"),
        ("parameter", "globals()['HEI' + 'GHT'] = 9"),
        ("network", "weights = [9 for HEIGHT in [HEIGHT]]\ndef top():\n    return weights[0]"),
        ("plot", "xs = []\nweights.__setitem__(0, 9)"),
    ],
)
def test_a_change_above_a_claim_never_gives_a_stale_pass(kernel, with_ids, name, source):
    reader = started(kernel, with_ids)
    reader.run(name, source)
    assert STALE in reader.run("verdict")
    assert "a claim failed" in reader.obey()


def test_cells_must_run_again_in_their_order(kernel, with_ids):
    reader = started(kernel, with_ids)
    reader.run("parameter", "HEIGHT = 9")
    assert "the cell that begins `weights = [HEIGHT, SIDE]`" in reader.run_from("plot")
    reader.run("network")
    assert "a claim failed" in reader.obey()


def test_a_cell_from_before_the_import_is_followed_from_the_first_verdict(kernel, with_ids):
    reader = Reader(kernel, with_ids)
    for name in list(CELLS)[:-1]:
        reader.run(name)
    reader.run("early", "SIDE = 9")
    assert "a claim failed" in reader.obey()
    reader.run("early", "SIDE = 1")
    assert reader.obey() == PASS


def test_cells_added_after_a_verdict_are_followed_too(kernel, with_ids):
    reader = started(kernel, with_ids)
    reader.run("K", "K = 4")
    reader.run("stairs", "width = 2 * K")
    reader.run("width", "s.claim('size', 'narrow', at_most(width, 8, sizes=ALL))")
    assert reader.run("verdict") == PASS
    reader.run("K", "K = 5")
    reader.run("width")
    assert "the cell that begins `width = 2 * K`" in reader.run("verdict")
    assert "a claim failed: narrow" in reader.obey()


def test_a_cell_put_in_above_a_claim_is_followed(kernel):
    lab = started(kernel, with_ids=True)
    lab.run("above", "bound = 5")
    lab.cells = {"above": lab.cells.pop("above"), **lab.cells}
    lab.run("claim", CELLS["claim"].replace("5", "bound"))
    assert lab.obey() == PASS
    lab.run("above", "bound = 1")
    assert "a claim failed" in lab.obey()


def test_cells_may_be_added_and_deleted(kernel):
    lab = started(kernel, with_ids=True)
    lab.run("scratch", "print([HEIGHT for HEIGHT in xs], top())\nz = 1")
    assert lab.run("verdict") == PASS
    lab.run("scratch", "weights[0] = 9")
    assert STALE in lab.run("verdict")
    del lab.cells["scratch"]
    lab.run("network", deleted=["scratch"])
    assert lab.obey() == PASS

    lab.run("new", "s.step('values', 'another', equal(3, 3, sizes=ALL))")
    assert "no conclusion" in lab.run("verdict")
    assert "3 steps" in lab.run("conclude")
    del lab.cells["new"]
    assert lab.obey() == PASS

    lab.run("wrong", "s.claim('size', 'small', at_most(9, 5))")
    assert "a claim failed" in lab.run("verdict")
    assert lab.run("verdict", deleted=["wrong"]) == PASS
    assert "holds" not in lab.run("verdict", deleted=["network"])


def test_a_notebook_that_reuses_its_names_passes_when_run_from_the_top(kernel, with_ids):
    second = {f"{name} 2": f"{text}  # again".replace("a/b", "a/c") for name, text in CELLS.items()}
    del second["early 2"]
    reader = Reader(kernel, with_ids, {"import": "import lemmaformer.evidence", **CELLS, **second})
    reader.cells["import"] += "  # and later HEIGHT, and weights"
    for _ in range(2):
        printed = {name: reader.run(name) for name in reader.cells}
        assert (printed["verdict"], printed["verdict 2"]) == (PASS, PASS.replace("a/b", "a/c"))


def test_a_person_whose_front_end_sends_no_ids_is_told_so(kernel, with_ids):
    printed = started(kernel, with_ids).run("verdict", allow_stdin=True)
    assert printed.startswith(PASS) and ("restart the kernel" in printed) != with_ids


def test_bad_input_shows_in_two_lines_and_in_pythons_words(kernel):
    cell = "from lemmaformer import approximate\napproximate('x*y', variables={'x': (0, 1)}, eps=1)"
    cause, remedy = Reader(kernel, True).run("build", cell).splitlines()
    assert cause.startswith("InputError: ") and 'variables={"y": (LOW, HIGH)}' in remedy


@pytest.mark.thorough
def test_all_of_this_on_the_newest_python(tmp_path):
    if not shutil.which("micromamba"):
        lacking("micromamba, to install the newest Python")
    root, python = Path(__file__).parents[2], tmp_path / "env/bin/python"
    create = ["create", "--yes", "--prefix", tmp_path / "env", "--override-channels"]
    subprocess.run(["micromamba", *create, "-c", "conda-forge", "python", "pip"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", root, "pytest", "hypothesis"], check=True)
    version = subprocess.check_output([python, "-c", "import sys; print(sys.version_info[1])"])
    assert int(version) >= max(14, sys.version_info[1])
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    tests = [python, "-m", "pytest", __file__, "-k", "not newest_python"]
    subprocess.run(tests, cwd=root, env=environment, check=True)
