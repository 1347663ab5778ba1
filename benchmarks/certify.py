"""`lemmaformer certify`: its time, memory and bound, with one job and two, and two baselines.

Times are medians, of the whole command. Memory is the peak of its largest process.
The three default networks are one polynomial each, so there is nothing to share out; the fourth has
many cells.

Interval propagation pushes a box through the layers, for ever finer even grids of boxes. It is
flattered twice: it rounds to nearest, and the target counts as constant on a box. z3 has no sine,
so for the bounds B = 1, 0.1, ... it is asked whether the network is within 3B/4 of a Taylor
polynomial that is within B/4 of the target. Writing down its formula is not timed.
"""

import os
import subprocess
import sys
import time
from fractions import Fraction
from itertools import count
from math import prod
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

WAVE, SQUARE = "sin(x11+2*x12)/2", "sin(x11+x12*x21)*exp(-x22)"
CASES = [  # The target, its shape, eps, further options, and the seconds allowed.
    (WAVE, "1x2", "1e-3", [], 20),
    (WAVE, "1x2", "1e-6", [], 120),
    (SQUARE, "2x2", "1e-3", [], 900),
    (SQUARE, "2x2", "1e-3", ["--smoothness", "4"], 900),
]
INTERVAL_SECONDS, Z3_SECONDS = 4, 10
PAIRS = 5  # of one job and two, in turn: the speed of a shared machine drifts


def command(*arguments: Any) -> tuple[str, float, float]:
    """Run lemmaformer, and return its output, seconds and megabytes.

    A child's peak memory starts from its parent's, so this script imports the library only later.
    """
    start = time.perf_counter()
    words = [sys.executable, "-m", "lemmaformer", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{' '.join(words)} failed: {output}")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return output, time.perf_counter() - start, megabytes


def by_intervals(path: Path, target: str) -> str:
    """The bound on the finest grid that fits into the time."""
    import numpy as np
    import sympy

    from lemmaformer import load
    from lemmaformer.evaluate.batch import to_sparse

    network = load(path)
    d, n = network.inputs, network.tokens
    f = sympy.lambdify([f"x{i + 1}{j + 1}" for i in range(d) for j in range(n)], target)
    (head,) = network.attentions[0].heads
    assert not head.Q.entries, "the attention must be uniform"

    def linear(W: Any, b: Any = None) -> Any:
        """A map of centres and radii, whose axes are (feature, box, token)."""
        W, shift = to_sparse(W), to_sparse(b).toarray()[:, None] if b else 0
        return lambda c, r: (
            (W @ c.reshape(len(c), -1)).reshape(-1, *c.shape[1:]) + shift,
            (abs(W) @ r.reshape(len(r), -1)).reshape(-1, *r.shape[1:]),
        )

    def feed(maps: Any, c: Any, r: Any) -> Any:
        for affine in maps[:-1]:
            c, r = affine(c, r)
            low, high = np.maximum(c - r, 0), np.maximum(c + r, 0)
            c, r = (high + low) / 2, (high - low) / 2
        return maps[-1](c, r)

    embed, attend = linear(network.embedding.W, network.embedding.B), linear(head.O @ head.V)
    front, back = ([linear(a.W, a.b) for a in layer.affine] for layer in network.blocks)

    def bound(centres: Any, radius: float) -> float:
        X = centres.reshape(-1, d, n).transpose(1, 0, 2)
        c, r = feed(front, *embed(X, np.full(X.shape, radius)))
        added = attend(c.mean(axis=2, keepdims=True), r.mean(axis=2, keepdims=True))
        c, r = feed(back, c + added[0], r + added[1])
        return float((abs(c - f(*centres.T)[:, None]) + r).max())

    start, reached = time.perf_counter(), ""
    for K in (2**k for k in count()):
        centres, largest = (np.indices((K,) * (d * n)).reshape(d * n, -1).T + 0.5) / K, 0.0
        for first in range(0, len(centres), 256):
            if reached and time.perf_counter() - start > INTERVAL_SECONDS:
                return reached
            largest = max(largest, bound(centres[first : first + 256], 0.5 / K))
        reached = f"{largest:.2g} in {time.perf_counter() - start:.1f} s, {len(centres):,} boxes"
    raise AssertionError


def ask_z3(path: Path, target: str, pipe: Any) -> None:
    """Send a word once the network is written down, and then each bound that is proved."""
    import z3

    from lemmaformer import load
    from lemmaformer.checker.bounds import distance, taylor
    from lemmaformer.checker.language.parser import parse
    from lemmaformer.evaluate import Solver, forward

    network = load(path)
    d, n = network.inputs, network.tokens
    f, half, cube = parse(target, (d, n)), Fraction(1, 2), [(Fraction(0), Fraction(1))] * (d * n)
    X, centre = z3.RealVector("x", d * n), [half] * (d * n)
    y = forward(network, [X[i * n : i * n + n] for i in range(d)], Solver())[0][0]
    pipe.send("ready")
    for B in (Fraction(1, 10**k) for k in count()):
        for degree in count():
            p = taylor(f, centre, degree, bits=32)
            if distance(f, p, cube, goal=B / 4, centre=centre, splits=20).upper <= B / 4:
                break
        value = z3.RealVal(0)
        for powers, c in p.items():
            factors = [x - half for x, k in zip(X, powers, strict=True) for _ in range(k)]
            value += prod(factors, start=z3.RealVal(c))
        solver = z3.Solver()
        solver.add(*(z3.And(x >= 0, x <= 1) for x in X), z3.Abs(y - value) > 3 * B / 4)
        if solver.check() != z3.unsat:
            pipe.send(None)
            return
        pipe.send(float(B))


def by_z3(path: Path, target: str) -> str:
    """The least bound proved in the time. z3 may overrun a timeout, so its process is ended."""
    context = get_context("spawn")
    here, there = context.Pipe()
    solver = context.Process(target=ask_z3, args=(path, target, there))
    solver.start()
    there.close()
    here.recv()
    start, reached = time.perf_counter(), "no bound"
    while here.poll(max(0, start + Z3_SECONDS - time.perf_counter())) and (B := here.recv()):
        reached = f"{B:g} in {time.perf_counter() - start:.1f} s"
    solver.kill()
    solver.join()
    return f"{reached}; stopped after {time.perf_counter() - start:.0f} s"


def main() -> None:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.json") for index in range(len(CASES))]
        names = []
        for path, (target, shape, eps, options, allowed) in zip(paths, CASES, strict=True):
            request = (target, "--shape", shape, "--eps", eps, "--construction", "compact")
            command("approximate", *request, *options, "-o", path)
            names.append(" ".join([target, "at", eps, *options]))
            arguments = ("certify", path, target, "--eps", eps, "--jobs")
            runs = [command(*arguments, jobs) for jobs in (1, 2) * PAIRS]
            outputs, times, memories = zip(*runs, strict=True)
            (words,), memory = set(outputs), max(memories)
            one, two = median(times[::2]), median(times[1::2])
            ratios = sorted(a / b for a, b in zip(times[::2], times[1::2], strict=True))
            print(
                f"{names[-1]}: {words}"
                f"    one job {one:.1f} s, two {two:.1f} s (target {allowed});"
                f" {median(ratios):.2f}x, from {ratios[0]:.2f} to {ratios[-1]:.2f}"
                f"{' (target 1.6x)' if options else ''}; {memory:.0f} MB (target 4,000)",
                flush=True,
            )
        for path, name, (target, *_) in zip(paths, names, CASES[:3], strict=False):
            print(f"{name}\n    intervals: {by_intervals(path, target)}", flush=True)
            print(f"    z3: {by_z3(path, target)}", flush=True)


if __name__ == "__main__":
    main()
