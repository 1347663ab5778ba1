"""Functions of one number that float64 evaluates with no rounding error at the data.

A broken line adds many large ReLU units that nearly cancel. Here each piece has neurons of its own,
and all data lie where these are exactly 0 or exactly 1, so nothing is left to cancel.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from lemmaformer.network import Linear, relu, total
from lemmaformer.network.scalars import power_below


def lookup(z: Linear, keys: NDArray[np.float64], values: Sequence[Fraction]) -> Linear:
    """Return the value of the key that z is near. Keys with different values must differ.

    Neighbouring keys of one value share a plateau, σ(1 - σ(too low) - σ(too high)). One plateau
    gives way to the next within the middle half of the gap, so z may miss its key by a quarter.
    """
    runs = [list(run) for _, run in groupby(np.argsort(keys).tolist(), values.__getitem__)]
    outside: list[list[Linear]] = [[] for _ in runs]
    for index, (below, above) in enumerate(pairwise(runs)):
        low, high = Fraction(keys[below[-1]]), Fraction(keys[above[0]])
        width = power_below((high - low) / 4)
        ramp = z / width - math.ceil((3 * low + high) / 4 / width)
        outside[index].append(relu(ramp))
        outside[index + 1].append(relu(1 - ramp))
    plateaus = (relu(1 - total(relus)) for relus in outside)
    return total(plateau * values[run[0]] for plateau, run in zip(plateaus, runs, strict=True))


def thresholds(values: Iterable[Fraction]) -> list[tuple[Fraction, Fraction]]:
    """Return the start and the width of a step between each two neighbouring float64 values.

    Both a value and its rounding lie off every step, even if no float lies between two values.
    A width is a power of two, and a start rounds to the lower of its two floats.
    """
    both = sorted({end for value in set(values) for end in (value, Fraction(float(value)))})
    return [(a, power_below(b - a)) for a, b in pairwise(both) if float(a) != float(b)]


def rank(x: Linear, steps: Iterable[tuple[Fraction, Fraction]]) -> Linear:
    """Return one neuron that counts the steps above x."""
    return relu(total(relu(1 - relu((x - start) / width)) for start, width in steps))
