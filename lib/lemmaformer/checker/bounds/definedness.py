"""Whether an expression has a value at every point of its box.

That it has no pole is always proved. That the argument of a root stays above 0, or that of asin
inside [-1, 1], often cannot be where it touches the end, as in sqrt(sin(pi*x11)). A point past
the end is then searched for, and if there is none the condition is handed to the caller.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

from flint import ctx

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import INDICES, REDUCTIONS, Expression, FormulaStep
from lemmaformer.checker.bounds.intervals import BITS, ZERO, Interval, NoBound, above, below, hull
from lemmaformer.checker.bounds.models import interval
from lemmaformer.checker.bounds.operations import ARITHMETIC
from lemmaformer.checker.bounds.polynomials import linear
from lemmaformer.checker.bounds.ranges import EFFORT, Pole, cover, nearing, out_of_range, value_at
from lemmaformer.checker.bounds.tokens import at_token
from lemmaformer.errors import InputError
from lemmaformer.network.boxes import Box, centre_of


@dataclass(frozen=True)
class Survey:
    """An interval for each step of an expression, up to the first that has none.

    `plain` has the same steps, but that each token's feature and each reduction is a variable of
    its own, over an interval that holds its values. `fault` refuses step `len(spans)`, and `pole`
    is then a narrow box of `plain` on which that step has no bound, if the search got so far.
    """

    plain: Expression
    spans: list[Interval]
    fault: InputError | None = None
    pole: Box | None = None


def survey(f: Expression) -> Survey:
    """Run f over intervals. Where a step may have a pole, subdivide for that step alone."""
    steps, spans = list[FormulaStep](), list[Interval]()
    box, names = list(f.box), [f.domain.name(i) for i in range(f.dimension)]

    def plain() -> Expression:
        domain = Domain((1, len(box)), tuple(box), tuple(names))
        return replace(f, steps=tuple(steps), domain=domain if f.has_tokens else f.domain)

    with ctx.workprec(BITS + f.spread):
        for step in f.steps:
            if step.operation in INDICES or step.operation in REDUCTIONS:
                step_range = _range_of(step, spans, f)
                step = FormulaStep(
                    "variable", (), Fraction(len(box)), frozenset([len(box)]), step.text
                )
                box.append(step_range)
                names.append(step.text)
            elif step.arguments and f.has_tokens:
                variables = frozenset[int]().union(*(steps[a].variables for a in step.arguments))
                step = replace(step, variables=variables, tokens=frozenset())
            steps.append(step)
            try:
                spans.append(interval(step, [spans[a] for a in step.arguments], box))
            except NoBound:
                try:
                    pieces = cover(plain().part(len(spans)), box)
                    spans.append(hull([end for _, m in pieces for end in m.span]))
                except InputError as fault:
                    pole = fault.__cause__.box if isinstance(fault.__cause__, Pole) else None
                    return Survey(plain(), spans, fault, pole)
    return Survey(plain(), spans)


def _range_of(step: FormulaStep, spans: list[Interval], f: Expression) -> tuple[Fraction, Fraction]:
    if step.operation in INDICES:
        return min(f.box[i][0] for i in step.variables), max(f.box[i][1] for i in step.variables)
    low, high = spans[step.arguments[-1]]
    terms = f.shape[1] if step.operation == "sum" else 1
    return terms * below(low), terms * above(high)


def require_defined(f: Expression, *others: Expression) -> tuple[str, ...]:
    """Refuse an expression that is unbounded or undefined somewhere on its box.

    Returns the conditions for a value that were neither proved nor refuted, like `sin(pi*x) >= 0`.
    """
    return tuple(dict.fromkeys(c for g in dict.fromkeys([f, *others]) for c in _left_open(g)))


def _left_open(f: Expression) -> list[str]:
    try:
        return _conditions(survey(f), EFFORT)
    except InputError:
        if not f.has_tokens:
            raise
    # The survey forgets that the tokens and their reductions are related.
    n = f.shape[1]
    alike = all(side == f.box[i - i % n] for i, side in enumerate(f.box))
    alike &= all(step.operation != "variable" for step in f.steps)
    tokens = range(1 if alike or "t" not in f.steps[-1].tokens else n)
    found = [c for t in tokens for c in _conditions(survey(at_token(f, t)), EFFORT // len(tokens))]
    f.domain.require_length(
        "the ranges of its reductions, each taken alone, do not show that it always has a value",
        "Guard the root, logarithm or divisor with max, as in sqrt(max(u, 0))",
    )
    return found


def proviso(conditions: Sequence[str]) -> str:
    """What a bound "on the box" must add, if some conditions were left open."""
    if not conditions:
        return ""
    return f" where the target is defined (not proved: {' and '.join(conditions)} everywhere)"


def doubtful(found: Survey) -> Iterator[FormulaStep]:
    """The steps whose argument, for all that intervals say, may leave their domain."""
    for step in found.plain.steps[: len(found.spans)]:
        if step.meaning and not step.meaning.domain.holds(found.spans[step.arguments[0]]):
            yield step


def _conditions(found: Survey, effort: int) -> list[str]:
    if found.fault:
        raise found.fault
    steps, conditions = list(doubtful(found)), []
    for step in steps:
        assert step.meaning
        u, domain = found.plain.part(step.arguments[0]), step.meaning.domain
        if (exact := _exact_range(u)) and domain.holds(exact):
            continue
        splits = effort // 32 // len(steps) // len(u.steps)
        with ctx.workprec(BITS + u.spread):
            for end, sign, relation in (domain.low, 1, ">="), (domain.high, -1, "<="):
                if end is not None and not _stays_within(step, u, end, sign, splits):
                    conditions.append(f"{u.text} {relation} {end}")
    return conditions


def _exact_range(u: Expression) -> tuple[Fraction, Fraction] | None:
    """Bounds of a polynomial without rounding, which show that x - 0.1 >= 0 from x = 0.1 on."""
    ranges: list[tuple[Fraction, Fraction]] = []
    for step in u.steps:
        if step.operation in ("number", "variable"):
            is_number = step.operation == "number"
            ranges.append((step.value,) * 2 if is_number else u.box[step.value.numerator])
        elif step.operation in ARITHMETIC or (step.operation == "power" and step.value > 0):
            assert step.meaning
            extremes = step.meaning.enclosure(*(ranges[a] for a in step.arguments))
            if max(x.denominator.bit_length() for x in extremes) > 64 * BITS:
                return None
            ranges.append((min(extremes), max(extremes)))
        else:
            return None
    return ranges[-1]


def _stays_within(step: FormulaStep, u: Expression, end: int, sign: int, splits: int) -> bool:
    """Whether sign * (u - end) >= 0 is proved. A point at which it fails refuses the step."""
    for box, enclosure in islice(nearing(u, list(cover(u, u.box)), sign < 0), splits + 1):
        if sign * (enclosure.span[sign < 0] - end) >= 0:
            return True
        slopes = enclosure.terms
        downhill = (sign * slopes.get(linear(i), ZERO).mid() < 0 for i in range(len(box)))
        corner = tuple(side[upper] for side, upper in zip(box, downhill, strict=True))
        for point in (corner, centre_of(box)):
            if sign * (value_at(u, point)[sign > 0] - end) < 0:
                raise out_of_range(step, u, point)
        if not u.variables:
            break
    return False
