"""`make mutation`: the share of a seeded sample of mutants that the quick unit tests catch.

Each mutant gets a fresh process, which imports the library with that one change, and runs the
tests that reach the changed lines, quickest first. A mutant is caught if one of them fails, and
passes without the change. Running out of time is no catch. Time is counted in CPU seconds.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from math import sqrt
from pathlib import Path

import coverage
import pytest
from hypothesis import Phase, settings

from mutants import mutants_of

ROOT = Path(__file__).resolve().parents[1]
LIBRARY = ROOT / "lib/lemmaformer"
SLOW_TO_IMPORT = """
    flint gmpy2 hypothesis.strategies onnx onnxruntime scipy.sparse scipy.special sympy
    torch typer z3
"""
QUICK_SECONDS = 1
"""The survey stops a test function after so long. The cases that it has finished by then count."""
MUTANT_SECONDS, MEMORY = 4, 4 << 30
"""All the tests of one mutant may take so long, in so many bytes."""
IN_OTHER_PROCESSES = ("test_executors", "imports_no_builder", "however_the_boxes_are_dealt")
"""These tests would not see the change."""


@dataclass(frozen=True)
class Part:
    """Patterns for the files to change, and the tests that should notice."""

    sources: tuple[str, ...]
    tests: tuple[str, ...]

    @property
    def paths(self):
        return sorted(path for pattern in self.sources for path in LIBRARY.glob(pattern))


PARTS = {
    "checkers": Part(
        (
            *(f"checker/{name}/**/*.py" for name in ("bounds", "certify", "rewriting", "rounding")),
            *(f"network/{name}.py" for name in ("forms", "boxes", "broken_lines")),
        ),
        (
            *("checker/bounds", "checker/certify", "checker/rounding", "builders/compiler"),
            *("builders/test_any_length.py", "exchange/test_encoder.py"),
            "exchange/test_guarantee.py",
        ),
    ),
    "builders": Part(("builders/**/*.py", "constructions/**/*.py"), ("builders", "constructions")),
}


def run_pytest(plugin, *arguments):
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    settings.register_profile("unshrunk", phases=[Phase.explicit, Phase.generate])
    settings.load_profile("unshrunk")
    chosen = ["-mnot thorough", f"-knot ({' or '.join(IN_OTHER_PROCESSES)})"]
    return pytest.main(["-q", "--tb=no", "-pno:cacheprovider", *chosen, *arguments], [plugin])


def in_a_fork(function, *arguments):
    """Call `function(say, *arguments)` in a new process. Return its status, and its last word."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    if not (child := os.fork()):
        status = 1
        try:
            status = function(writer.send, *arguments)
        finally:
            sys.stdout.flush()
            os._exit(status)
    writer.close()
    last = None
    try:
        while True:
            last = reader.recv()
    except EOFError:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), last


def survey(say, part):
    """Run the tests as they are, for each quick one's CPU time and the lines that it reaches."""
    tracer = coverage.Coverage(None, include=[str(path) for path in part.paths])
    seconds, spent = {}, Counter()
    signal.signal(signal.SIGPROF, lambda *_: pytest.skip("slow"))

    class Surveyor:
        def pytest_runtest_logstart(self, nodeid):
            tracer.switch_context(nodeid)
            self.start = time.process_time()

        @pytest.hookimpl(wrapper=True)
        def pytest_runtest_call(self, item):
            if spent[item.function] >= QUICK_SECONDS:
                pytest.skip("slow")
            start = time.process_time()
            signal.setitimer(signal.ITIMER_PROF, QUICK_SECONDS - spent[item.function])
            try:
                result = yield
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
                spent[item.function] += time.process_time() - start
            seconds[item.nodeid] = time.process_time() - self.start
            return result

    with tracer.collect():
        status = run_pytest(Surveyor(), *(f"tests/{name}" for name in part.tests))
    data = tracer.get_data()
    say((seconds, {file: data.contexts_by_lineno(file) for file in data.measured_files()}))
    return status


def surveyed(part):
    """The survey, which is kept in a temporary file until the library or a test changes."""
    digest = hashlib.sha256(f"{ROOT} {part}".encode())
    for path in sorted([*LIBRARY.rglob("*.py"), *(ROOT / "tests").rglob("*.py")]):
        digest.update(path.read_bytes())
    kept = Path(tempfile.gettempdir()) / f"lemmaformer-survey-{digest.hexdigest()[:16]}.json"
    if not kept.exists():
        status, found = in_a_fork(survey, part)
        if not found or not found[0]:
            sys.exit("No test passes without any change.")
        if status:
            print("The tests that fail without any change are left out.")
        kept.write_text(json.dumps(found), encoding="utf-8")
    return json.loads(kept.read_text(encoding="utf-8"))


def trial(say, tests, mutant=None):
    """Run these tests in order until one fails, and say each one's name before it starts."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    for stream in sys.stdout, sys.stderr:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    if mutant:
        code, read = compile(mutant.source, mutant.path, "exec"), SourceFileLoader.get_code
        SourceFileLoader.get_code = lambda self, name: (
            code if Path(self.path) == mutant.path else read(self, name)
        )

    class Runner:
        def pytest_collection_modifyitems(self, items):
            named = {item.nodeid: item for item in items}
            items[:] = [named[name] for name in tests if name in named]
            signal.setitimer(signal.ITIMER_PROF, MUTANT_SECONDS)

        def pytest_runtest_logstart(self, nodeid):
            say(nodeid)

    signal.setitimer(signal.ITIMER_PROF, 4 * MUTANT_SECONDS)
    return run_pytest(Runner(), "-x", *sorted({name.partition("::")[0] for name in tests}))


class Judge:
    def __init__(self, part):
        self.seconds, self.reach = surveyed(part)
        self.passes = cache(lambda name: not in_a_fork(trial, [name])[0])

    def tests_of(self, mutant):
        """Code that runs on import has the empty name for a test, and may matter to any."""
        reach = self.reach.get(str(mutant.path), {})
        near, around = (
            {name for line in lines for name in reach.get(str(line), ())}
            for lines in (mutant.lines, mutant.function_lines)
        )
        names = self.seconds if "" in around else around if "" in near or not near else near
        quick = (name for name in names if name in self.seconds)
        return sorted(quick, key=lambda name: (name not in around, self.seconds[name], name))

    def verdict(self, mutant):
        if not (tests := self.tests_of(mutant)):
            return "not reached", None
        status, last = in_a_fork(trial, tests, mutant)
        if status < 0:
            return "ran out of time" if status == -signal.SIGPROF else "crashed", last
        return ("failed", last) if status and self.passes(last or tests[0]) else ("survived", None)


def verdict_on(index):
    return JUDGE.verdict(SAMPLE[index])


def main():
    global JUDGE, SAMPLE  # The workers inherit them.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, default="checkers")
    parser.add_argument("--sample", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    part = PARTS[options.part]
    os.chdir(ROOT)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for name in SLOW_TO_IMPORT.split():
        if find_spec(name):
            import_module(name)

    everyone = [mutant for path in part.paths for mutant in mutants_of(path)]
    eligible = [mutant for mutant in everyone if not mutant.exemption]
    exempt = Counter(filter(None, (mutant.exemption for mutant in everyone)))
    SAMPLE = random.Random(options.seed).sample(eligible, min(options.sample, len(eligible)))
    print(f"{len(SAMPLE)} of {len(eligible)} mutants, with the seed {options.seed}.")
    print(f"Left out: {dict(exempt)}", flush=True)

    JUDGE, tally = Judge(part), Counter()
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("fork")) as pool:
        verdicts = pool.map(verdict_on, range(len(SAMPLE)))
        for mutant, (verdict, test) in zip(SAMPLE, verdicts, strict=True):
            tally[verdict] += 1
            print(
                f"{mutant.path.relative_to(LIBRARY)}:{mutant.lines[0]} {verdict}",
                test or "",
                flush=True,
            )
            if verdict != "failed":
                print("  - {}\n  + {}".format(*mutant.change), flush=True)
    share = tally["failed"] / len(SAMPLE)
    error = sqrt(share * (1 - share) / len(SAMPLE))
    print(f"{dict(tally)}\nCaught {share:.1%} ± {error:.1%}.")


if __name__ == "__main__":
    main()
