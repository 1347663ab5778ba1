"""Checking that an output is a median of votes, and that most votes count at every point.

For values a and b, min(a, b) = a - relu(a - b) and max(a, b) = b + relu(a - b). If every node after
the votes is such a comparison, the output is an expression in min and max. Min and max commute with
thresholds, so it is the median of all real votes if it is the median of all votes of 0 and 1, and
those are tried one by one.

If more than half of the votes are within a bound of the target, so is their median. A vote may
therefore be excused on some open strips, so long as no point is in the strips of half the votes.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, pairwise, product

import numpy as np
from gmpy2 import mpq

from lemmaformer.checker.certify.circuit import Circuit, Intervals, Relu, Unanalysable, unit
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT, Form, combine, substitute

MAX_VOTES = 31


def votes(circuit: Circuit) -> list[Circuit]:
    """Circuits, odd in number, whose median is the circuit's output at every input."""
    # A comparison has no bias, so the votes should be the last nodes that have one.
    reached, names, comparisons = set(circuit.output), [], []
    for name, node in reversed(circuit.nodes.items()):
        if name in reached:
            if not isinstance(node, Relu):
                raise Unanalysable("its last layers are not made of comparisons")
            if CONSTANT in node.form:
                names.append(name)
            else:
                reached.update(node.form)
                comparisons.append((name, node.form))
    if len(names) % 2 == 0 or len(names) > MAX_VOTES:
        raise Unanalysable(f"its last layers do not read an odd number of votes up to {MAX_VOTES}")
    names.sort()
    wires, gates, values = _wires(names, comparisons[::-1])
    output = dict(substitute(circuit.output, values))
    shift = output.pop(CONSTANT, mpq(0))
    for index, wire in enumerate(wires):
        scale = next((output.get(name, 0) / w for name, w in wire.items()), 0)
        if scale and combine([(scale, wire)]) == output and _is_majority(len(names), gates, index):
            return [Circuit.of({name: scale, CONSTANT: shift}, circuit.nodes) for name in names]
    raise Unanalysable("its last layers do not compute a median")


def _wires(
    names: list[int], comparisons: list[tuple[int, Form]]
) -> tuple[list[Form], list[tuple[int, int]], dict[int, Form]]:
    """The wires (votes, then each gate's min and max), the gates, and the idle nodes' values."""
    wires = [unit(name) for name in names]
    position = {frozenset(wire.items()): index for index, wire in enumerate(wires)}
    gates: list[tuple[int, int]] = []
    values: dict[int, Form] = {}
    for name, written in comparisons:
        form = substitute(written, values)
        if frozenset(form.items()) in position:
            values[name] = form  # The votes are ReLUs, so no wire is negative.
            continue
        for a in reversed(range(len(wires))):
            b = position.get(frozenset(combine([(1, wires[a]), (-1, form)]).items()))
            if b is not None:
                break
        else:
            raise Unanalysable("a neuron of its last layers is not a comparison of two values")
        gates.append((a, b))
        for sign, wire in (-1, wires[a]), (1, wires[b]):
            wires.append(combine([(1, wire), (sign, unit(name))]))
            position[frozenset(wires[-1].items())] = len(wires) - 1
    return wires, gates, values


def _is_majority(count: int, gates: list[tuple[int, int]], output: int) -> bool:
    """Try all votes of 0 and 1. A wire is an integer, with one bit for each of 2^16 trials."""
    together = min(count, 16)
    trials = np.arange(1 << together)

    def packed(bits: np.ndarray) -> int:
        return int.from_bytes(np.packbits(bits).tobytes())

    first = [packed(trials >> vote & 1 == 1) for vote in range(together)]
    at_least = [packed(np.bitwise_count(trials) >= ones) for ones in range(count + 1)]
    for rest in product((0, 1), repeat=count - together):
        wires = first + [at_least[0] * bit for bit in rest]
        for a, b in gates:
            wires += [wires[a] & wires[b], wires[a] | wires[b]]
        if wires[output] != at_least[max(0, count // 2 + 1 - sum(rest))]:
            return False
    return True


def gaps(spans: Intervals) -> Intervals:
    """The open strips that a vote's spans leave on each axis of the cube.

    A gap at an end of the axis is made to reach past it, so that it holds that end.
    """
    found: list[list[Span]] = []
    for axis in spans:
        ends = [(mpq(-1), mpq(-1)), *sorted(axis), (mpq(2), mpq(2))]
        between = ((before[1], after[0]) for before, after in pairwise(ends))
        found.append([(a, b) for a, b in between if max(a, 0) < min(b, 1)])
    return found


def most_excused(strips: Sequence[Intervals]) -> int:
    """A bound on how many votes have one point in their strips: the sum of each axis's most."""
    total = 0
    for axis in zip(*strips, strict=True):
        changes = Counter(low for vote in axis for low, _ in vote)
        changes.subtract(high for vote in axis for _, high in vote)
        total += max(accumulate((changes[x] for x in sorted(changes)), initial=0))
    return total
