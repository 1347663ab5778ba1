"""A modulus of continuity, carried through an expression step by step."""

from fractions import Fraction

from flint import arb, ctx

from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.intervals import BITS, ZERO, above
from lemmaformer.checker.bounds.models import step_models
from lemmaformer.checker.bounds.ranges import cover
from lemmaformer.network.boxes import Box
from lemmaformer.network.scalars import ball


def modulus(f: Expression, delta: Fraction) -> Fraction:
    """A bound on |f(x) - f(y)| for x and y in f's box with every |x_i - y_i| <= delta.

    So it also holds for points at Euclidean distance delta.
    """
    with ctx.workprec(BITS + f.spread):
        pieces = [box for box, _ in cover(f, f.box)]
        # The segment from x to y crosses each box at most once, and no further than delta.
        return above(sum((_movement(f, box, ball(delta)) for box in pieces), ZERO))


def _movement(f: Expression, box: Box, delta: arb) -> arb:
    spans = [m.span for m in step_models(f, box, 2)]
    moves: list[arb] = []
    for step, span in zip(f.steps, spans, strict=True):
        move = ZERO
        if step.variables and step.meaning:
            operands = [spans[a] for a in step.arguments], [moves[a] for a in step.arguments]
            move = step.meaning.smoothness.move(*operands)
        elif step.variables:
            move = delta
        width = (span[1] - span[0]).upper()
        moves.append(min(move.upper(), width) if move.is_finite() else width)
    return moves[-1]
