"""A reader edits cells and runs them again, in a real kernel, as JupyterLab would send them."""

import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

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


class Reader:
    def __init__(self, client, with_ids):
        self.client, self.with_ids = client, with_ids

    def run(self, name, source=None, deleted=()):
        """Run a cell, and return what it printed or raised."""
        request = self.client.session.msg(
            "execute_request",
            {"code": CELLS[name] if source is None else source, "silent": False},
            metadata={"cellId": name, "deletedCells": deleted} if self.with_ids else {},
        )
        request["content"]["stop_on_error"] = False
        self.client.shell_channel.send(request)
        text = ""
        while True:
            message = self.client.get_iopub_msg(timeout=300)
            content = message["content"]
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                text += content.get("text", "") + content.get("evalue", "")
                if content.get("execution_state") == "idle":
                    return text

    def run_from(self, first):
        names = list(CELLS)
        return [self.run(name) for name in names[names.index(first) :]][-1]


def start(with_ids):
    manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(timeout=300)
        reader = Reader(client, with_ids)
        assert reader.run_from("early") == PASS
        yield reader
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture(params=[True, False], ids=["with cell IDs", "without"])
def reader(request):
    yield from start(request.param)


@pytest.fixture
def lab():
    yield from start(with_ids=True)


def test_a_cell_that_is_run_again_replaces_its_records(reader):
    for name in ("base", "step", "step", "conclude", "base", "claim", "plot", "control"):
        assert "ClaimFailed" not in reader.run(name)
        assert reader.run("verdict") == PASS
    assert "2 steps" in reader.run("conclude")

    for name, old, false in [("claim", "5", "1"), ("step", "2, 2", "2, 3")]:
        assert "false as it stands" in reader.run(name, CELLS[name].replace(old, false))
        assert "a claim failed" in reader.run("verdict")
        reader.run(name, CELLS[name].replace("sizes", " sizes").replace("'small'", "'mended'"))
        assert reader.run("verdict") == PASS

    reader.run("step", CELLS["step"].replace("ALL", "'N = 2'"))
    assert "values  proof-at-size" in reader.run("verdict")


def test_a_changed_network_never_gives_a_stale_pass(reader):
    for name, source in [("network", "weights = [9]"), ("early", "SIDE = 9")]:
        reader.run(name, source)
        assert STALE in reader.run("verdict")
        assert reader.run_from("early") == PASS

    reader.run("parameter", "HEIGHT = 4")
    for name in ("claim", "control"):
        reader.run(name)
    assert "the cell that begins `weights = [HEIGHT, SIDE]`" in reader.run("verdict")
    reader.run("network")
    assert STALE in reader.run("verdict")
    assert reader.run_from("claim") == PASS


def test_cells_may_be_added_and_deleted(lab):
    lab.run("scratch", "print(top(), xs)\nz = 1")
    assert lab.run("verdict") == PASS
    lab.run("scratch", "weights[0] = 9")
    assert STALE in lab.run("verdict")
    lab.run("network", deleted=["scratch"])
    assert lab.run_from("claim") == PASS

    lab.run("new", "s.step('values', 'another', equal(3, 3, sizes=ALL))")
    assert "no conclusion" in lab.run("verdict")
    assert "3 steps" in lab.run("conclude")
    assert lab.run("verdict") == PASS

    lab.run("wrong", "s.claim('size', 'small', at_most(9, 5))")
    assert "a claim failed" in lab.run("verdict")
    assert lab.run("verdict", deleted=["wrong"]) == PASS
    lab.run("claim", "pass")
    assert '"size" has no supporting claim' in lab.run("verdict")
