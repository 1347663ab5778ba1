"""What is known of a layer's values on some boxes of inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from lemmaformer.checker.bounds.arrays import Array
from lemmaformer.checker.rounding.outwards import plus_up


@dataclass(frozen=True)
class Tracked:
    """Exact values lie between `low` and `high`, and computed ones within `error` of them.

    The axes are (feature, box, token). One token may stand for all.
    """

    low: Array
    high: Array
    error: Array

    @cached_property
    def size(self) -> Array:
        """A bound on the size of the exact value."""
        return np.maximum(-self.low, self.high)

    @cached_property
    def positive(self) -> Array:
        """A bound on the positive part of the computed value."""
        return np.maximum(plus_up(self.high, self.error), 0)

    @cached_property
    def negative(self) -> Array:
        """A bound on the negative part of the computed value."""
        return np.maximum(plus_up(-self.low, self.error), 0)

    @cached_property
    def reach(self) -> Array:
        """A bound on the size of the computed value, and of the exact one."""
        return np.maximum(self.positive, self.negative)

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, features: Any) -> "Tracked":
        return Tracked(self.low[features], self.high[features], self.error[features])

    def afresh(self) -> "Tracked":
        """The computed values, taken as the exact inputs of what follows."""
        low, high = -plus_up(-self.low, self.error), plus_up(self.high, self.error)
        return Tracked(low, high, np.zeros_like(low))


def joined(parts: Sequence[Tracked]) -> Tracked:
    """Several values, one below the other."""
    boxes = np.broadcast_shapes(*(part.low.shape[1:] for part in parts))
    arrays = zip(*((part.low, part.high, part.error) for part in parts), strict=True)
    return Tracked(
        *(np.concatenate([np.broadcast_to(x, (len(x), *boxes)) for x in xs]) for xs in arrays)
    )
