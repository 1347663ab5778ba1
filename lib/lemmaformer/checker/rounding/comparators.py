"""Two ReLU units that take a maximum or a minimum, which has only the larger of two errors.

While a is positive, ReLU(a) − ReLU(a − b) is min(a, b). Term by term, it would have the error of a
twice and that of b once, and a sorting network would treble the errors at each level.
"""

from typing import Any

import numpy as np

from lemmaformer.checker.rounding.lines import Directions, Units
from lemmaformer.checker.rounding.outwards import blur, blurred, nearest, up
from lemmaformer.checker.rounding.values import Tracked
from lemmaformer.network import Matrix
from lemmaformer.network.forms import collect
from lemmaformer.network.scalars import to_mpq


class Comparators:
    """The `readers` that are such pairs of some `units`. Each b joins the units' directions."""

    def __init__(self, readers: Directions, units: Directions, bias: Matrix) -> None:
        places, numbers = list[tuple[int, ...]](), list[tuple[Any, ...]]()
        for reader, form in enumerate(readers.forms):
            if len(form) != 2 or units.of[form[0][0]] == units.of[form[1][0]]:
                continue
            (i, v), (j, w) = sorted(form, key=lambda term: len(units.forms[units.of[term[0]]]))
            # If both units fire, the reader is linear too. It is worth a look if terms cancel.
            both = collect(
                (column, weight * units.scales[unit] * x)
                for unit, weight in form
                for column, x in units.forms[units.of[unit]]
            )
            if 0 < len(both) < len(units.forms[units.of[j]]):
                direction, scale = units.add(sorted(both.items()))
                first, second = v * to_mpq(bias[i, 0]), w * to_mpq(bias[j, 0])
                places.append((reader, i, j, units.of[i], direction, w > 0))
                numbers.append((v * units.scales[i], first, scale, first + second, v, w))
        self._places = np.array(places, np.intp).reshape(-1, 6).T
        self._numbers = nearest(x for row in numbers for x in row).reshape(-1, 6).T[..., None, None]

    def tighten(self, t: Tracked, X: Units) -> None:
        """Improve the readers' values t in place, wherever the first unit is sure to fire."""
        readers, first, second, *directions, is_maximum = self._places
        if not len(readers):
            return
        a, b = map(_line, [X.t[k] for k in directions], self._numbers[0:4:2], self._numbers[1:4:2])
        v, w = blurred(self._numbers[4:])
        error = up(np.maximum(a.error, b.error) + v * X.own[first] + w * X.own[second])
        fires, larger = X.low[first] > X.error[first], is_maximum[:, None, None]
        for old, better, new in (
            (
                t.low,
                np.maximum,
                np.where(larger, np.maximum(a.low, b.low), np.minimum(a.low, b.low)),
            ),
            (
                t.high,
                np.minimum,
                np.where(larger, np.maximum(a.high, b.high), np.minimum(a.high, b.high)),
            ),
            (t.error, np.minimum, error),
        ):
            old[readers] = np.where(fires, better(old[readers], new), old[readers])


def _line(t: Tracked, slope: Any, offset: Any) -> Tracked:
    ends, doubt = (slope * t.low, slope * t.high), blur(blurred(slope) * t.size + abs(offset), 4)
    low, high = np.minimum(*ends) + offset - doubt, np.maximum(*ends) + offset + doubt
    return Tracked(low, high, up(blurred(slope) * t.error))
