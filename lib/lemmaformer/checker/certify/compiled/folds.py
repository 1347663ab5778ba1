"""Squares by folding, matched exactly. Their exponentially many bends are never listed.

Let q_h(a) = a (h - a) on [0, h], and let t = min(a, h - a) = a - 2 max(a - h/2, 0). Then
q_h(a) = (h/2) t + q_{h/2}(t). So after m folds, t_1 to t_m,

    q_h(a) = (h/2) t_1 + ... + (h/2^m) t_m + rest,      0 <= rest <= h^2 / 4^(m+1).

A fold is two neurons, max(t, 0) and max(t - half of t's range, 0). Whatever real number a is,
t_k lies in [0, h/2^k], and its slope in a is at most 1. So the sum's slope is at most h.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from lemmaformer.checker.certify.circuit import Unanalysable
from lemmaformer.checker.certify.compiled.neurons import Neurons
from lemmaformer.network.boxes import Span
from lemmaformer.network.forms import CONSTANT, Form, combine


@dataclass(frozen=True)
class FoldedSquare:
    """`value` is within `error` of a (width - a), where a = `argument` lies in [0, width].

    Everywhere, its slope in a is at most `width`. `last` is a neuron that `value` reads.
    """

    argument: Form
    width: Fraction
    value: Form
    error: Fraction
    last: int


def parabola(neurons: Neurons, names: Sequence[int], spans: dict[int, Span]) -> FoldedSquare:
    """Check that these neurons fold, two a layer, and enter their ranges in `spans`."""
    if len(names) < 4 or len(names) % 2:
        raise Unanalysable("a square needs two or more pairs of neurons")
    argument = folded = neurons.incoming(names[0]).form
    gap = argument.get(CONSTANT, 0) - neurons.incoming(names[1]).form.get(CONSTANT, 0)
    width = reach = 2 * Fraction(gap)
    value: Form = {}
    for k, (whole, upper) in enumerate(zip(names[::2], names[1::2], strict=True)):
        expected = folded, combine([(1, folded)], -reach / 2)
        if reach <= 0 or (neurons.incoming(whole).form, neurons.incoming(upper).form) != expected:
            raise Unanalysable(f"the neurons {whole} and {upper} are no fold")
        if k:
            value[whole] = reach
            spans[whole], spans[upper] = (Fraction(0), reach), (Fraction(0), reach / 2)
        folded, reach = {whole: Fraction(1), upper: Fraction(-2)}, reach / 2
    error = reach**2 / 8
    return FoldedSquare(
        argument, width, combine([(1, value), (reach, folded)], error), error, upper
    )
