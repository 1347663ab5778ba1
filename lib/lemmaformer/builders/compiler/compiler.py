"""Compiling formulas: plan each strategy, build the cheapest, and let the checker bound it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from flint import ctx

from lemmaformer.builders.compiler.assembly import assemble
from lemmaformer.builders.compiler.budget import Plan, Planner
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import NoBound
from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled.proof import error_bound
from lemmaformer.checker.rewriting.graph import Graph
from lemmaformer.checker.rewriting.identities import Strategy
from lemmaformer.checker.rewriting.lowering import GUARD_BITS, Formulas
from lemmaformer.checker.rewriting.spans import EFFORTS, NoSpan
from lemmaformer.checker.rewriting.witness import MAX_BITS, Witness
from lemmaformer.errors import LimitError
from lemmaformer.network import Transformer
from lemmaformer.network.scalars import bits_of, short_text

MAX_NONZEROS = 1_000_000
SHARE = Fraction(9, 10)
"""The share of ε that the bound may take. The rest is left for floating point."""

STRATEGIES = (
    Strategy(),
    Strategy(divide_once=True),
    Strategy(logarithms=3),
    Strategy(logarithms=2),
    Strategy(logarithms=2, softplus=True),
    Strategy(fuse=False, reflect=True),
)

_CONTENDERS = 1.25


@dataclass(frozen=True)
class Compiled:
    """A network with its witness, the bound that was proved of it, and the graph that it holds."""

    network: Transformer
    bound: Fraction
    graph: Graph

    @property
    def parts(self) -> int:
        """The number of gadgets and heads."""
        return sum(part.kind not in ("own", "position", "same") for part in self.graph.parts)

    @property
    def budget(self) -> dict[str, Fraction]:
        return {"gadgets": self.bound}


@dataclass(frozen=True)
class _Candidate:
    strategy: Strategy
    graph: Graph
    plan: Plan


def compile_formula(targets: Sequence[Expression], eps: Fraction) -> Compiled:
    """A network within 0.9 eps of the targets on their box, or else `LimitError`.

    `targets` is one expression for a single row of outputs, or one for each entry, row by row.
    """
    # A root at 0 needs eps^2 inside.
    bits = min(64 + 2 * max(0, -bits_of(eps)) + max(f.spread for f in targets), MAX_BITS)
    problems: list[Exception] = []
    with ctx.workprec(bits + GUARD_BITS):
        for effort in range(len(EFFORTS)):
            search = _Attempts(targets, SHARE * eps, effort, bits)
            if compiled := search.run():
                return compiled
            problems = search.problems
            if not any(isinstance(problem, NoSpan) for problem in problems):
                break
    other = (
        "give a number of tokens" if targets[0].domain.any_length else "use --construction compact"
    )
    raise LimitError(
        f"the formula cannot be compiled to within {short_text(eps)}: "
        f"{str(problems[0]).rstrip('.')}. Raise --eps, or {other}."
    )


class _Attempts:
    """One level of effort. `problems` says why strategies failed."""

    def __init__(
        self, targets: Sequence[Expression], allowed: Fraction, effort: int, bits: int
    ) -> None:
        self.targets, self.allowed, self.effort, self.bits = targets, allowed, effort, bits
        self.problems: list[Exception] = []

    def run(self) -> Compiled | None:
        with self._attempt():
            self.planner = Planner(0.998 * float(self.allowed))
            self.formulas = Formulas(self.targets, self.effort, self.bits)
            for candidate in self._cheapest_first():
                with self._attempt():
                    return self._built(candidate)
        return None

    @contextmanager
    def _attempt(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
        except (LimitError, Unanalysable) as problem:
            self.problems.append(problem)
        except (OverflowError, NoBound):
            self.problems.append(LimitError("its numbers are past the range of floating point."))

    def _cheapest_first(self) -> Iterator[_Candidate]:
        rough: list[_Candidate] = []
        for strategy in STRATEGIES:
            self._consider(strategy, rough)
        if rough:
            self._consider(replace(min(rough, key=_cost).strategy, reflect=True), rough)
        rough.sort(key=_cost)
        while rough:
            close = [c for c in rough if _cost(c) <= _CONTENDERS * _cost(rough[0])][:2]
            rough, refined = rough[len(close) :], []
            for candidate in close:
                with self._attempt():
                    plan = self.planner.refined(candidate.graph, candidate.plan)
                    refined.append(replace(candidate, plan=plan))
            yield from sorted(refined, key=_cost)

    def _consider(self, strategy: Strategy, found: list[_Candidate]) -> None:
        with self._attempt():
            graph = self.formulas.graph(strategy)
            if all(graph != other.graph for other in found):
                found.append(_Candidate(strategy, graph, self.planner.rough(graph)))

    def _built(self, candidate: _Candidate) -> Compiled:
        if candidate.plan.cost > MAX_NONZEROS:
            raise LimitError(
                f"it would take about {candidate.plan.cost:,.0f} nonzero weights, and the limit "
                f"is {MAX_NONZEROS:,}."
            )
        network, places = assemble(candidate.graph, candidate.plan)
        bound = error_bound(network, candidate.graph, places, self.bits)
        if bound > self.allowed:
            raise LimitError(f"the best bound that was proved is {short_text(bound)}.")
        witness = Witness(candidate.strategy, self.effort, self.bits, places)
        domain = candidate.graph.domain
        network = replace(
            network,
            domain=domain.stored,
            max_tokens=domain.max_tokens,
            witness=witness.to_document(),
        )
        return Compiled(network, bound, candidate.graph)


def _cost(candidate: _Candidate) -> float:
    return candidate.plan.cost
