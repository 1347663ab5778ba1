"""A block that finds the cell of its input, and looks whole numbers up in tables.

An axis has K = r^2 cells, so a cell's number has two digits in base r. A *run* is r cells that
differ only in the low digit t of the first axis. Each run of each table gets one neuron,

    relu(sum_j difference_j * A_j(t) - big * sum |digit - the run's digit|),

where the first sum restores the entry from the run's differences, and the second, over the other
digits, switches the neuron off unless the input is in its run. A smooth table has small
differences, but for the first few. So this one wide layer has K^D / r neurons that read O(r)
others, even after its weights are spelled out in -1, 0 and 1, and all other layers are O(r) wide.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, product

from lemmaformer.network import FeedForward, Linear, block, relu, total, variables

SHIFTS = range(3)

Shift = tuple[int, ...]
"""For each axis, by how many thirds of a cell its staircase is moved."""
WholeTable = Mapping[tuple[int, ...], int]
"""A whole number from 0, under a cell's place on each axis and a token's number."""
RunKey = tuple[int, ...]
"""Such a key, with only the high digit of the first axis."""


def run_differences(run: Sequence[int], order: int) -> list[int]:
    """Return the differences of that order of a run, which is taken to follow zeros.

    >>> run_differences([100, 103, 107, 110, 113], 2)
    [100, -97, 1, -1, 0]
    """
    values = list(run)
    for _ in range(order):
        values = [b - a for a, b in pairwise([0, *values])]
    return values


@dataclass(frozen=True)
class RunLookup:
    """The tables, their D axes of `base`² cells, and the order of the differences to store."""

    tables: Sequence[WholeTable]
    D: int
    tokens: int
    base: int
    order: int

    @property
    def shifts(self) -> Iterator[Shift]:
        """All 3^D ways to shift the axes."""
        return product(SHIFTS, repeat=self.D)

    @cached_property
    def differences(self) -> list[dict[RunKey, list[int]]]:
        """For each table and each run, the weights that the wide layer holds."""
        r = self.base
        runs = list(product(range(r), *[range(r * r)] * (self.D - 1), range(self.tokens)))
        return [
            {
                run: run_differences(
                    [table[run[0] * r + t, *run[1:]] for t in range(r)], self.order
                )
                for run in runs
            }
            for table in self.tables
        ]

    def block(self) -> FeedForward:
        """Build the block from x, in the unit cube, and a token's number.

        It gives each table's entry for each of the `shifts`. Then, for each axis and shift, it
        gives 3 K (x - the cell's corner) + shift. No output is negative. They are right wherever
        the staircases are level, which on each axis at least two of the three are.
        """
        parts = (self._digits(), self._features(), self._runs())
        return FeedForward([affine for part in parts for affine in part.affine])

    @cached_property
    def _staircases(self) -> list[tuple[int, int]]:
        return list(product(range(self.D), SHIFTS))

    def _digits(self) -> FeedForward:
        """For each staircase the high digit, the low digit and what is left. Then the token."""
        *x, token = inputs = variables(self.D + 1)
        r, outputs = self.base, []
        for axis, shift in self._staircases:
            z = relu(3 * r * r * x[axis] + shift)
            for length in (3 * r, 3):
                ends = range(length, r * length, length)
                digit = relu(total(relu(z - end + 1) - relu(z - end) for end in ends))
                z = relu(z - length * digit)
                outputs.append(digit)
            outputs.append(z)
        return block(inputs, [*outputs, relu(token)])

    def _features(self) -> FeedForward:
        """For each staircase r numbers about each digit, and what is left. Then the token's."""
        inputs = variables(3 * len(self._staircases) + 1)
        big = max(max(table.values()) for table in self.tables)

        def misses(digit: Linear, values: int) -> list[Linear]:
            return [relu(big * (digit - v)) + relu(big * (v - digit)) for v in range(values)]

        outputs = []
        for index, (axis, _) in enumerate(self._staircases):
            high, low, left = inputs[3 * index : 3 * index + 3]
            outputs += misses(high, self.base)
            outputs += misses(low, self.base) if axis else self._kernels(low)
            outputs.append(relu(left))
        return block(inputs, [*outputs, *misses(inputs[-1], self.tokens)])

    def _kernels(self, t: Linear) -> list[Linear]:
        """A_j(t): what a difference of 1 at the place j adds to the entry at the place t."""
        ramps = [relu(t + 1 - j) for j in range(self.base + 1)]
        kernels = [this - following for this, following in pairwise(ramps)]
        for _ in range(self.order - 1):
            neurons = [relu(kernel) for kernel in kernels]
            kernels = [total(neurons[j:]) for j in range(self.base)]
        return kernels

    def _runs(self) -> FeedForward:
        """The wide layer, and the sum of each table's neurons."""
        r = self.base
        high, low, left, inputs = {}, {}, [], []
        for staircase in self._staircases:
            high[staircase], low[staircase], (rest,) = variables(r), variables(r), variables(1)
            inputs += [*high[staircase], *low[staircase], rest]
            left.append(relu(rest))
        wrong_token = variables(self.tokens)

        def neuron(shift: Shift, run: RunKey, differences: Sequence[int]) -> Linear:
            first, *others, token = run
            wrong = [high[0, shift[0]][first], wrong_token[token]]
            for axis, cell in enumerate(others, start=1):
                wrong += [high[axis, shift[axis]][cell // r], low[axis, shift[axis]][cell % r]]
            entry = total(d * A for d, A in zip(differences, low[0, shift[0]], strict=True))
            return relu(entry - total(wrong))

        entries = [
            total(neuron(shift, run, differences) for run, differences in table.items())
            for shift in self.shifts
            for table in self.differences
        ]
        return block([*inputs, *wrong_token], [*entries, *left])
