"""Every feature, through the command line and through Python, small and ten times as large.

Times are CPU seconds. A command's include starting Python and reading and writing its files, and
its memory is its peak. A call is timed after one run on the small input, which loads the library.
Then come requests past a limit, each under a cap on memory. The jobs are listed in `_jobs.py`.
"""

import argparse
import os
import re
import resource
import shlex
import subprocess
import sys
from compileall import compile_dir
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from _alone import alone
from _jobs import JOBS, REFUSALS, Job, write_input

CPU_SECONDS, REFUSAL_BYTES = 120, 2**30
INPUTS = re.compile(r"\b(?:rows|wide|anchors|points|lemmas)\w+\.(?:csv|xlsx|json|d)")
FILES = re.compile(r"\b\w+\.(?:json|onnx|safetensors)")
TIMER = """
import os, sys, time, lemmaformer
def spent():
    return time.process_time() + sum(os.times()[2:4])
class Names(dict):
    def __missing__(self, name):
        return getattr(lemmaformer, name) if name in dir(lemmaformer) else {}[name]
names = Names()
for setup, call in zip(sys.argv[1::2], sys.argv[2::2]):
    exec(setup, {}, names)
    start = spent()
    exec(call, {}, names)
    print(spent() - start)
"""


@dataclass(frozen=True)
class Run:
    status: int
    printed: str
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Checkout:
    """A copy of the project, and a folder for the files that it writes."""

    root: Path
    folder: Path

    def python(self, *words: str, memory: int | None = None) -> Run:
        def limit() -> None:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            if memory:
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

        threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")}
        with subprocess.Popen(
            [sys.executable, *words],
            cwd=self.folder,
            env=os.environ | threads | {"PYTHONPATH": str(self.root / "lib")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=limit,
        ) as child:
            printed = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        seconds = usage.ru_utime + usage.ru_stime
        return Run(os.waitstatus_to_exitcode(status), printed, seconds, megabytes)

    def provide(self, text: str) -> None:
        """Make the files that a command or a call reads, unless they are there."""
        read = text.partition(" -o ")[0]
        for name in INPUTS.findall(read):
            if not (self.folder / name).exists():
                # In another process, since a child's peak memory starts from its parent's.
                alone(write_input, self.folder / name)
        for name in FILES.findall(read):
            for job in JOBS:
                for k in range(len(job.sizes)):
                    maker = job.filled(job.command, k)
                    if maker.endswith(f" -o {name}") and not (self.folder / name).exists():
                        self.command(maker)

    def command(self, text: str, memory: int | None = None) -> Run:
        self.provide(text)
        return self.python("-m", "lemmaformer", *shlex.split(text), memory=memory)

    def calls(self, job: Job) -> Run:
        texts = []
        for k in 0, *range(len(job.sizes)):
            self.provide(job.filled(f"{job.setup} {job.command}", k))
            texts += [job.filled(job.setup, k), job.filled(job.call, k)]
        return self.python("-c", TIMER, *texts)


def failure(run: Run) -> str:
    if run.status < 0:
        return f"stopped after {run.seconds:.0f} s"
    return "failed: " + run.printed.strip().splitlines()[-1][:70]


def figures(checkout: Checkout, job: Job, ways: list[str]) -> str:
    """One row of the table. Its last column is the memory of the largest command, if it has one."""
    if job.needs_torch and not find_spec("torch"):
        return "PyTorch is not installed"
    cells, runs = {"command": "", "python": ""}, []
    if job.call and "python" in ways:
        runs = [checkout.calls(job)]
        if runs[0].status:
            return failure(runs[0])
        times = runs[0].printed.split()[-len(job.sizes) :]
        cells["python"] = "".join(f"{float(seconds):8.2f}" for seconds in times)
    if job.command and "command" in ways:
        runs = [checkout.command(job.filled(job.command, k)) for k in range(len(job.sizes))]
        if failed := [run for run in runs if run.status]:
            return failure(failed[0])
        cells["command"] = "".join(f"{run.seconds:8.2f}" for run in runs)
    memory = f"{runs[-1].megabytes:7.0f}" if runs else ""
    return f"{cells['command']:16}{cells['python']:16}{memory}"


def refusal(checkout: Checkout, command: str) -> str:
    run = checkout.command(f"{command} -o out.json", REFUSAL_BYTES)
    if run.status != 2 or "Traceback" in run.printed:
        return "NOT REFUSED, " + failure(run)
    return f"{run.seconds:8.2f}{run.megabytes:31.0f}  {run.printed[:50]}"


def main(scratch: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the names of the jobs")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="time this copy too")
    parser.add_argument("--way", choices=["command", "python"], help="only this way of calling")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the files, to profile")
    options = parser.parse_args()
    ways = [options.way] if options.way else ["command", "python"]
    roots = {"here": Path(__file__).parents[1], "beside": options.beside}
    checkouts = [
        Checkout(root.resolve(), (options.keep or scratch) / name)
        for name, root in roots.items()
        if root
    ]
    for checkout in checkouts:
        checkout.folder.mkdir(parents=True, exist_ok=True)
        compile_dir(checkout.root / "lib", quiet=1)  # As pip does when it installs.

    print(f"{'':52}{'command':>16}{'Python':>16}{'MB':>7}")
    for job in JOBS:
        can_run = (job.command and "command" in ways) or (job.call and "python" in ways)
        if re.search(options.only, job.name) and can_run:
            sizes = " and ".join(f"{n:,}" for n in job.sizes)
            titles = f"{job.name:28}{sizes} {job.unit}", "  beside"
            for title, checkout in zip(titles, checkouts, strict=False):
                print(f"{title:52}{figures(checkout, job, ways)}", flush=True)
    for name, command in REFUSALS.items():
        if re.search(options.only, title := f"refusal: {name}"):
            print(f"{title:52}{refusal(checkouts[0], command)}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
