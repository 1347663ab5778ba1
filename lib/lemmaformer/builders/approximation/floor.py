"""A size that the compact network will not beat, from a few samples and without a search."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from math import prod

import numpy as np

from lemmaformer.builders.approximation.builders import NETWORK_SHARE
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.sampling import in_floats
from lemmaformer.constructions.compact.approximator import estimate_size

_PAIRED = 24  # So many variables are looked at in pairs. More could only raise the floor.
_NOISE = 1e-12  # Of floats, relative to the largest value.


def compact_floor(shape: tuple[int, int], entries: Sequence[Expression], eps: Fraction) -> int:
    """The size of one polynomial with the terms of degree 2 that these entries show.

    A second difference through the middle of the cube, along one axis or two, is 0 for every
    monomial that has other axes. So where it is large, the polynomial has a term in just those.
    A grid of planes, the only way round that, is larger still. `entries` are on the cube.
    """
    dimension, terms = prod(shape), dict[tuple[int, ...], Fraction]()
    terms[(0,) * dimension] = Fraction(1)
    for f in entries:
        pairs = list(combinations_with_replacement(f.variables[:_PAIRED], 2))
        points = np.full((dimension, len(pairs), 2, 2), 0.5)
        for k, (i, j) in enumerate(pairs):
            reach = 0.25 if i == j else 0.5
            points[i, k] += [[-reach], [reach]]
            points[j, k] += [-reach, reach]
        values = np.nan_to_num(in_floats(f, points), posinf=0, neginf=0)
        sizes = abs(values[:, 0, 0] - values[:, 0, 1] - values[:, 1, 0] + values[:, 1, 1]) / 4
        for pair, size in zip(pairs, sizes, strict=True):
            if Fraction(size) > eps and size > _NOISE * abs(values).max():
                terms[tuple(map(pair.count, range(dimension)))] = Fraction(size)
    return estimate_size(
        shape, (0,) * dimension, list(terms), tolerance=NETWORK_SHARE * eps, magnitude=terms
    )
