"""The paper's way to vote: a tree of medians of three, and the strips that it can forgive.

Lemma 1's median of a, b and c is

    c + relu(relu(a - c) - relu(a - b)) - relu(relu(c - a) - relu(b - a)).

If two of the three are within a bound of the target, so is their median. Counting bad votes would
not do: at some points five of nine are bad. So the tree itself is run on "good" and "excused".
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import prod
from typing import TypeAlias

from gmpy2 import mpq

from lemmaformer.checker.certify.circuit import Circuit, Intervals, Relu
from lemmaformer.network.forms import CONSTANT, Form, combine

Tree: TypeAlias = "Circuit | tuple[Tree, Tree, Tree]"
"""A vote, or the median of three trees."""

MAX_CASES = 100_000
"""Combinations of excused votes, one from each axis, that are tried."""


def median_tree(circuit: Circuit) -> Tree:
    """Peel medians off a circuit for as long as its last neurons are one."""
    three = _three(circuit)
    if three is None:
        return circuit
    a, b, c = (median_tree(Circuit.of(form, circuit.nodes)) for form in three)
    return a, b, c


def leaves(tree: Tree) -> list[Circuit]:
    """The votes, in order."""
    return [tree] if isinstance(tree, Circuit) else [v for branch in tree for v in leaves(branch)]


def _three(circuit: Circuit) -> tuple[Form, Form, Form] | None:
    def inside(name: int) -> Form:
        node = circuit.nodes.get(name)
        return node.form if isinstance(node, Relu) else {}

    def pair(form: Form) -> tuple[int, int]:
        """The last two names, if their weights are 1 and -1, in that order."""
        by_weight = {form[name]: name for name in sorted(form)[-2:]}
        return by_weight.get(1, CONSTANT), by_weight.get(-1, CONSTANT)

    rise, fall = pair(circuit.output)
    if (len(inside(rise)), len(inside(fall))) != (2, 2):
        return None
    a_c, a_b, c_a, b_a = (inside(name) for each in (rise, fall) for name in pair(inside(each)))
    if not (a_c and a_b) or combine([(1, a_c), (1, c_a)]) or combine([(1, a_b), (1, b_a)]):
        return None
    c = {name: w for name, w in circuit.output.items() if name not in (rise, fall)}
    a = combine([(1, c), (1, a_c)])
    return a, combine([(1, a), (1, b_a)]), c


def covers(tree: Tree, spans: Sequence[Intervals]) -> bool:
    """Whether the tree is good on the whole cube, if each vote is on the products of its spans."""
    excused = [_excused([vote[axis] for vote in spans]) for axis in range(len(spans[0]))]
    return prod(map(len, excused)) <= MAX_CASES and all(
        _is_good(tree, (not any(flags) for flags in zip(*case, strict=True)))
        for case in product(*excused)
    )


def _excused(spans: Intervals) -> set[tuple[bool, ...]]:
    """Which votes may be excused together along one axis. Spans are closed, so a cut excuses no
    more than the piece beside it."""
    cuts = sorted({mpq(0), mpq(1), *(end for vote in spans for span in vote for end in span)})
    ends = [[end for span in vote for end in span] for vote in spans]
    middles = ((low + high) / 2 for low, high in pairwise(cuts))
    return {tuple(bisect_left(vote, x) % 2 == 0 for vote in ends) for x in middles}


def _is_good(tree: Tree, votes: Iterator[bool]) -> bool:
    if isinstance(tree, Circuit):
        return next(votes)
    return sum(_is_good(branch, votes) for branch in tree) >= 2
