"""Rigorous bounds on a user's expression: values, ranges, and distances from polynomials.

Everything is computed in Arb's ball arithmetic, at a precision set and restored inside each
function, and is returned as exact fractions rounded outwards. A box is one pair of bounds a
coordinate.

A bound holds at every point of its box at which the expression is defined. (It is a bound on the
function that reads a negative number under a root as 0, which agrees with the expression there.)
`require_defined` looks for points at which it is not, and returns what it could not settle.
"""

from lemmaformer.checker.bounds.continuity import modulus
from lemmaformer.checker.bounds.definedness import require_defined
from lemmaformer.checker.bounds.distance import Distance, distance
from lemmaformer.checker.bounds.models import taylor
from lemmaformer.checker.bounds.ranges import value_at, value_range
from lemmaformer.checker.bounds.tokens import at_token

__all__ = [
    "Distance",
    "at_token",
    "distance",
    "modulus",
    "require_defined",
    "taylor",
    "value_at",
    "value_range",
]
