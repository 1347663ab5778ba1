"""Running a notebook in the present Python environment, whatever kernels are installed."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

from lemmaformer.evidence.suite.forking import ForkServer, fork_from, fork_server

CELL_SECONDS = 1800
LONGEST_SOCKET_FOLDER = 90
"""In bytes. The path of a local socket has room for about a hundred."""
_VARIABLES = {
    "PYDEVD_DISABLE_FILE_VALIDATION": "1",  # An older kernel would warn of its debugger.
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
}


def server_for(count: int) -> AbstractContextManager[ForkServer | None]:
    """Start a fork server if it pays for so many notebooks. Only on Linux is forking safe."""
    return fork_server(_VARIABLES) if count > 3 and sys.platform == "linux" else nullcontext()


def execute(
    notebook: Any,
    folder: Path,
    variables: Mapping[str, str] | None = None,
    figures: Sequence[str] = ("png",),
    starting: Callable[[int], None] = lambda index: None,
    server: ForkServer | None = None,
) -> None:
    """Run every code cell in a new kernel, and store the outputs. It stops at the first error.

    `starting` is called with the index of each cell, before it runs. With no format in `figures`,
    none is drawn.
    """
    with TemporaryDirectory() as private:
        local = os.name == "posix" and len(os.fsencode(private)) <= LONGEST_SOCKET_FOLDER
        # With no folders to search, "python3" is ipykernel's own kernel for this interpreter.
        manager = AsyncKernelManager(
            kernel_name="python3",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            connection_file=str(Path(private, "kernel.json")),
            **({"transport": "ipc", "ip": str(Path(private, "k"))} if local else {}),
        )
        client = NotebookClient(
            notebook,
            km=fork_from(server, manager),
            timeout=CELL_SECONDS,
            startup_timeout=300,
            record_timing=False,
            coalesce_streams=True,
            force_raise_errors=True,
            extra_arguments=[
                f"--InlineBackend.figure_formats={set(figures)}",
                "--HistoryManager.enabled=False",
            ],
            on_cell_execute=lambda cell, cell_index: starting(cell_index),
            resources={"metadata": {"path": str(folder)}},
        )
        environment = {
            **os.environ,
            "IPYTHONDIR": private,
            "TMPDIR": private,
            **_VARIABLES,
            **(variables or {}),
        }
        # A kernel that has done its work may still abort while it closes its sockets. So its own
        # messages are shown only if it died too early.
        log = Path(private, "kernel.log")
        with log.open("wb") as messages:
            try:
                client.execute(env=environment, cleanup_kc=True, stderr=messages)
            except RuntimeError:
                sys.stderr.write(log.read_text("utf-8", "replace"))
                raise
