"""`certify` on real attention, beside plain intervals and Marabou, in CPU seconds of one job.

The trained networks need PyTorch, and the last column `pip install maraboupy`. A network's "error"
is the largest that `certify` finds without an ε. Each method is asked for a proof a little above
it, and for a violation a little below it.

Plain intervals run on `certify`'s own tape, whose linear maps are merged, and halve the longest
side of every box that is left. They are flattered: they ignore rounding.
"""

import argparse
import time
from collections.abc import Callable, Sequence
from fractions import Fraction
from importlib.util import find_spec
from math import inf, prod
from typing import Any

import numpy as np
from _alone import alone

from lemmaformer import Transformer, approximate, certify_network, from_torch
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.checker.bounds.tokens import at_token
from lemmaformer.checker.certify.steps import StepGraph
from lemmaformer.checker.certify.tape import Forms, Tape, tape_of
from lemmaformer.checker.language.parser import parse
from lemmaformer.evaluate import forward_batch
from lemmaformer.network.forms import combine

SHORT = [0, 3, 8, 9]
"""The cases of `_trained.py` that run by default."""
BELOW, ABOVE, FAR_ABOVE = Fraction(9, 10), Fraction(11, 10), Fraction(2)
FEW_INPUTS, FEW_TOKENS, LOOK_SECONDS, LONG_SECONDS = 4, 6, 10, 600
TARGET_SHARE = Fraction(1, 100)
"""Marabou's stand-in for the target may err by this share of ε."""
BATCH = 4096


def timed(function: Callable[..., str], *arguments: Any) -> str:
    start = time.process_time()
    return f"{function(*arguments)} in {time.process_time() - start:.1f} s"


def by_certify(network: Transformer, target: str, eps: Any) -> str:
    return certify_network(network, target, eps=eps, timeout=inf).outcome


def interval_of(tape: Tape, low: Any, high: Any) -> tuple[Any, Any]:
    known = {0: (low, high)}

    def linear(forms: Forms) -> tuple[Any, Any]:
        centre, radius = np.tile(forms.bias[:, None], low.shape[1]), 0
        for block in forms.blocks:
            a, b = known[block.source]
            centre, radius = centre + block.matrix @ (a + b) / 2, radius + block.sizes @ (b - a) / 2
        return centre - radius, centre + radius

    for number, stage in enumerate(tape.stages, 1):
        known[-number] = ends = linear(stage.operands)
        if stage.curve:
            known[number] = stage.curve(*ends)[-2:]
        else:
            left, right = stage.reads[:, ::2], stage.reads[:, 1::2]
            corners = np.stack([a[left] * b[right] for a in ends for b in ends])
            known[number] = corners.min(axis=0).sum(axis=1), corners.max(axis=0).sum(axis=1)
    return linear(tape.outputs)


def by_intervals(network: Transformer, target: str, eps: Fraction) -> str:
    f = at_token(parse(target, (network.inputs, network.tokens)), 0)
    graph = StepGraph(f.dimension)
    for entry in graph.of_network(network, f.box):
        tape = tape_of(graph, [combine([(1, entry), (-1, graph.of_target(f))])])
        stack = [(np.zeros((f.dimension, 1)), np.ones((f.dimension, 1)))]
        while stack:
            low, high = stack.pop()
            with np.errstate(all="ignore"):
                (least,), (most,) = interval_of(tape, low, high)
            if (np.maximum(least, -most) > float(eps)).any():
                return "refuted"
            unsettled = ~(np.maximum(-least, most) <= float(eps))
            low, high = low[:, unsettled], high[:, unsettled]
            longest = np.arange(f.dimension)[:, None] == (high - low).argmax(axis=0)
            half = longest * (high - low) / 2
            low, high = np.hstack([low, low + half]), np.hstack([high - half, high])
            starts = range(0, low.shape[1], BATCH)
            stack += [(low[:, k : k + BATCH], high[:, k : k + BATCH]) for k in starts]
    return "proved"


def by_marabou(network: Transformer, target: str, eps: Fraction) -> str:
    from _marabou import ask

    shape = network.inputs, network.tokens
    stand_in = approximate(target, shape=shape, eps=eps * TARGET_SHARE, construction="formula")
    word, point = ask(network, stand_in, float(eps * (1 - TARGET_SHARE)))
    if word != "sat":
        return {"unsat": "proved"}.get(word, word.lower())
    X = np.array(point)
    outputs = forward_batch(network, X.reshape(1, *shape))
    error = abs(outputs - in_floats(parse(target, shape), X[:, None])).max()
    return "refuted" if error > eps * (1 - 3 * TARGET_SHARE) else "a false counterexample"


def trained_networks(chosen: Sequence[int] | None, seconds: int, seed: int) -> None:
    from _trained import CASES, trained

    methods = {"certify": by_certify}
    if seconds:
        methods |= {"intervals": by_intervals}
        methods |= {"Marabou": by_marabou} if find_spec("maraboupy") else {}
    for case in map(CASES.__getitem__, chosen or range(len(CASES))):
        network = from_torch(trained(case, seed), tokens=case.shape[1])
        few = prod(case.shape) <= (FEW_INPUTS if case.positions else FEW_TOKENS)
        found = certify_network(network, case.target, timeout=LOOK_SECONDS)
        print(f"\n{case.target}, {case}")
        print(f"  error from {float(found.error):.4g} to {float(found.bound or inf):.4g}")
        for factor in FAR_ABOVE if case.layers and not few else ABOVE, BELOW:
            for name, method in methods.items():
                if method is by_marabou and (case.style != "standard" or not case.positions):
                    continue  # It is given no norm, GELU or reduction here.
                limit = LONG_SECONDS if method is by_certify else seconds
                question = network, case.target, factor * found.error
                result = alone(timed, method, *question, seconds=limit)
                print(f"  at {float(factor)} times, {name}: {result or f'nothing in {limit} s'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", type=int, action="append", help="only these trained networks")
    parser.add_argument("--all", action="store_true", help="every trained network")
    parser.add_argument("--seconds", type=int, default=5, help="for each rival; 0 for none")
    parser.add_argument("--seed", type=int, default=0, help="of the training")
    options = parser.parse_args()
    if find_spec("torch"):
        trained_networks(
            None if options.all else options.case or SHORT, options.seconds, options.seed
        )
    else:
        print("PyTorch is not installed, and the networks are trained with it: pip install torch")


if __name__ == "__main__":
    main()
