"""A pytest plugin: nbval gets its kernels as `lemmaformer check` does, from a fork server.

Starting Python and importing the libraries would take longer than most notebooks' cells.
"""

from contextlib import ExitStack
from functools import cache

import pytest
from jupyter_client.manager import KernelManager

from lemmaformer.evidence.suite.catalogue import find
from lemmaformer.evidence.suite.forking import fork_from
from lemmaformer.evidence.suite.kernel import server_for


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        server = cache(lambda: stack.enter_context(server_for(len(find()))))
        if session.config.getoption("nbval", default=False):
            patch.setattr(
                "nbval.kernel.KernelManager",
                lambda **options: fork_from(server(), KernelManager(**options)),
            )
        return (yield)
