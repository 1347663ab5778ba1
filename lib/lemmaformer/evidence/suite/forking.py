"""Starting kernels as copies of one process that has already imported the libraries.

Those imports take longer than most notebooks. The process never runs a cell, so each copy is as
fresh as a new kernel. multiprocessing's own fork server will not do: its copies import the
caller's script again.
"""

import gc
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

import psutil
from jupyter_client.provisioning import LocalProvisioner

from lemmaformer.processes import collect_seldom

_LIBRARIES = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "matplotlib.pyplot",
    "matplotlib.backends.backend_agg",
    "sympy.physics.units",  # `simplify` imports it.
    "sympy.tensor.tensor",  # So does the first sum.
    "lemmaformer.capacity",
    "lemmaformer.constructions.minimax",
    "lemmaformer.evidence.algebra",
    "lemmaformer.evidence.comparison",
    "lemmaformer.evidence.statement",
)


class ForkServer:
    """The caller's end of the process that kernels are copied from."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process, self._turn = process, threading.Lock()

    def fork(self, **request: Any) -> psutil.Process:
        """Start a kernel with the given `arguments`, `folder`, `environment` and `log`."""
        assert self._process.stdin and self._process.stdout
        with self._turn:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            if not (answer := self._process.stdout.readline()):
                raise RuntimeError("the process that starts the kernels has died")
            return psutil.Process(int(answer))


@contextmanager
def fork_server(variables: dict[str, str]) -> Iterator[ForkServer]:
    """Run the server, with some more variables in its environment. Its kernels end with it."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        env={**os.environ, **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,  # Ctrl-C is for the caller, who then closes the pipe.
    ) as process:
        yield ForkServer(process)


class ForkedKernel:
    """A kernel that is not our child, with as much of a `Popen` as Jupyter uses."""

    stdin = stdout = stderr = None

    def __init__(self, process: psutil.Process) -> None:
        self._process = process

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            if self._process.is_running() and self._process.status() != psutil.STATUS_ZOMBIE:
                return None
        return 0

    wait = poll  # Jupyter polls until the kernel has ended, and only then waits.

    def send_signal(self, number: int) -> None:
        with suppress(psutil.NoSuchProcess):
            self._process.send_signal(number)


class _ForkingProvisioner(LocalProvisioner):
    """Jupyter's way to start a kernel, but through a `server`."""

    server: ForkServer

    async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
        kernel = self.server.fork(
            arguments=cmd[cmd.index("-f") :],
            folder=str(options["cwd"]),
            environment=options["env"],
            log=options["stderr"].name,
        )
        self.process: Any = ForkedKernel(kernel)
        self.pid = self.pgid = kernel.pid
        return self.connection_info


def fork_from(server: ForkServer | None, manager: Any) -> Any:
    """Have a kernel manager of Jupyter's start its kernel through the server, if there is one."""
    if server:
        manager.provisioner = _ForkingProvisioner(kernel_spec=manager.kernel_spec, parent=manager)
        manager.provisioner.server = server
    return manager


def _serve() -> Any:
    """Fork for each request. Only a copy returns one."""
    gc.disable()
    for name in _LIBRARIES:
        import_module(name)
    gc.freeze()  # The copies' collectors then leave all of that alone.
    collect_seldom()
    gc.enable()
    for line in sys.stdin:
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        if not (pid := os.fork()):
            return json.loads(line)
        print(pid, flush=True)
    for kernel in psutil.Process().children():
        kernel.kill()
        kernel.wait()
    os._exit(0)


def _become_kernel(arguments: list[str], folder: str, environment: Any, log: str) -> None:
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    with open(os.devnull) as nothing, open(log, "a") as messages:
        for stream, file in enumerate((nothing, messages, messages)):
            os.dup2(file.fileno(), stream)
    parent = f"--IPKernelApp.parent_handle={os.getppid()}"
    import_module("ipykernel.kernelapp").launch_new_instance([*arguments, parent])


if __name__ == "__main__":
    _become_kernel(**_serve())
