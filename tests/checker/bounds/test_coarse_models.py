"""A Taylor model rounds outwards. With few bits, an end that is rounded inwards shows."""

import pytest
from flint import arb, ctx

from lemmaformer.checker.bounds.intervals import ZERO
from lemmaformer.checker.bounds.model_arithmetic import Model, flat, maximum
from lemmaformer.checker.bounds.polynomials import linear


@pytest.mark.parametrize("bend", [1, -1])
@pytest.mark.parametrize("bits", [3, 4, 6])
def test_the_model_of_a_kink_holds_at_the_ends(bits, bend):
    """Coefficients that are powers of two stay exact, so their balls hide nothing."""
    for slope in (2**k for k in range(1, 9)):
        parts = [{}, {linear(0): arb(slope)}, {2 * linear(0): arb(bend)}]
        u = Model(parts, span=(arb(bend - slope), arb(bend + slope)))
        with ctx.workprec(bits):
            found = maximum(u, flat((ZERO, ZERO)))
        for t in -1, 0, 1:
            value = sum(c * t**k for k, part in enumerate(found.parts) for c in part.values())
            assert not abs(value - max(slope * t + bend * t**2, 0)) > found.remainder
