"""The public `approximate`: checking a request, and recording what was proved."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, prod
from typing import Any, Literal

from lemmaformer.builders.approximation.builders import Built, Request, build_compact, build_paper
from lemmaformer.builders.approximation.callables import entries_of
from lemmaformer.builders.approximation.formulas import FormulaTarget
from lemmaformer.builders.approximation.placement import first_row, on_box
from lemmaformer.builders.approximation.search import DEGREES
from lemmaformer.builders.approximation.smoothness import require_smoothness
from lemmaformer.builders.compiler.compiler import compile_formula
from lemmaformer.checker.bounds import require_defined
from lemmaformer.checker.bounds.definedness import proviso
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.tokens import entries
from lemmaformer.checker.certify.attempts import Attempts
from lemmaformer.checker.certify.question import Question
from lemmaformer.checker.language.parser import is_code, parse, parse_targets
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network import ClaimedError, Transformer, measure, rational
from lemmaformer.network.arguments import one_of, positive
from lemmaformer.network.scalars import exact_text, short_text

CONSTRUCTIONS = ("formula", "compact", "paper")
MAX_ENTRIES = 256
"""Of the input of a network that is built on a grid."""
MAX_SMOOTHNESS = DEGREES[-1] + 1
MAX_NORM = 100
MAX_EPS_DIGITS = 1_000
MAX_CHECKED = 100_000
"""Nonzero weights. A larger network is slow to check, so that is left to `certify`."""
UNCHECKED = "by construction, not checked from the weights"


def approximate(
    target: Any,
    *,
    eps: Any,
    variables: Any = None,
    shape: str | tuple[int, int | str] | None = None,
    max_tokens: int | None = None,
    domain: Any = None,
    smoothness: Any = None,
    norm: Any = "inf",
    construction: Literal["formula", "compact", "paper"] | None = None,
    holder_constant: Any = None,
    progress: Callable[[int, int], None] | None = None,
) -> Transformer:
    """Build a Transformer that is within `eps` of a function on a whole box.

    `target` is an expression, as text or from sympy, for every entry of the 1 x n output. A list of
    d·n expressions, row by row, gives a d x n output. The error is bounded rigorously, and the
    bound is at most 0.9 eps.

    `variables` maps each name or sympy symbol to its interval. They are the features of one token,
    or fill `shape` token by token. Without them the variables are x11, x12, ..., each in `domain`,
    by default (0, 1). The network takes the raw values.

    A shape like `"2xn"` builds one network for every number of tokens, or for up to `max_tokens`.
    That is 1,024 by default if the formula has a `max` or a `min` over the tokens.

    `construction` is by default `"formula"`, or else `"compact"`. A `smoothness` γ means
    `"compact"`, and fixes the degree of its polynomials at ⌈γ⌉ - 1. `norm` is "inf" or a number
    t >= 1. `progress(done, total)` is called as cells are proved.

    `target` may also be a callable from a d x n array to a number or a d x n array. It needs its
    `smoothness` and `holder_constant`, and the guarantee is marked as assumed.

    The result's `meta["approximation"]` holds the `"guarantee"` in words, and the error budget.
    If it lists `"conditions"`, the bound holds where they do, which is where the target is defined.
    Its `"checked"` says whether the checker proved the bound from the finished weights.

    >>> from lemmaformer import predict
    >>> network = approximate("m * v^2 / 2", variables={"m": (1, 5), "v": (-3, 3)}, eps="1e-4")
    >>> print(round(predict(network, [[[3], [-2]]])[0][0][0], 3))
    6.000
    """
    one_of("the construction", construction, None, *CONSTRUCTIONS)
    box = read_domain(shape=shape, variables=variables, domain=domain, max_tokens=max_tokens)
    if construction not in (None, "formula") or smoothness is not None or is_code(target):
        box.require_length(
            "a grid has an axis for each entry of the input",
            "Give an expression without --construction and --smoothness",
        )
    accuracy = _number("--eps", eps, Fraction(1, 10**MAX_EPS_DIGITS), 10**MAX_EPS_DIGITS)
    gamma = None if smoothness is None else _number("--smoothness", smoothness, 0, MAX_SMOOTHNESS)
    t = None if str(norm).strip().lower() in ("inf", "infinity", "oo", "∞") else _norm(norm)
    if construction == "formula" and (gamma is not None or is_code(target)):
        raise InputError(
            "the formula construction compiles an expression, and has no use for a smoothness. "
            "Leave out --smoothness, or use --construction compact."
        )
    degrees = DEGREES if gamma is None else [ceil(gamma) - 1]
    request = Request(box.shape, accuracy, degrees, t, progress or (lambda done, total: None))

    expressions, conditions = tuple[Expression, ...](), list[str]()
    if is_code(target):
        built = _from_code(target, box, request, construction, gamma, holder_constant)
    else:
        expressions = parse_targets(target, box)
        if holder_constant is not None:
            raise InputError("an expression is bounded rigorously. Leave out `holder_constant`.")
        conditions = list(require_defined(*expressions))
        box = expressions[0].domain
        if construction == "formula" or box.any_length:
            built = _compiled(expressions, accuracy)
        elif construction is None and gamma is None:
            built = _compiled_if_possible(expressions, request)
        else:
            built = _on_grid(expressions, request, construction, gamma)

    scope = "at every point of" if t is None else f"in the L^{exact_text(t)} norm on"
    scope += f" {box}" + ("" if t is None or box.is_cube else ", with its volume taken as 1")
    checked = built.choices["construction"] == "formula" or (
        bool(expressions)
        and (t is None or construction != "paper")
        and _confirmed(built.network, expressions, request)
    )
    scope += proviso(conditions) + ("" if checked else f", {UNCHECKED}")
    record = {
        **built.choices,
        "budget": {name: exact_text(bound) for name, bound in built.budget.items()},
        "guarantee": f"within {short_text(accuracy, 15)} {scope}",
        "checked": checked,
        "conditions": conditions,
    }
    claim = ClaimedError(
        tuple(f.text for f in expressions[:: box.shape[1] if box.any_length else 1]),
        "inf" if t is None else exact_text(t),
        accuracy,
        "bounded" if expressions else "assumed",
    )
    return replace(
        built.network,
        columns=box.columns,
        domain=box.stored,
        claimed_error=claim,
        meta={"approximation": record},
    )


def _confirmed(network: Transformer, expressions: Sequence[Expression], request: Request) -> bool:
    """Whether the checker proves the bound from the weights of a network on a grid."""
    if measure(network).nonzero_parameters > MAX_CHECKED:
        return False
    question = Question(network, tuple(expressions), expressions[0].domain, (), "")
    attempts = Attempts(question, jobs=1, scheduler=None, progress=request.progress, timeout=0)
    attempts.decide(request.eps)
    if attempts.miss:
        raise RuntimeError(
            f"the built weights err by {short_text(attempts.least)}, which is more than eps. "
            "This is a fault in lemmaformer; please report it with the formula."
        )
    return attempts.bound is not None and attempts.bound <= request.eps


def _compiled(expressions: Sequence[Expression], eps: Fraction) -> Built:
    compiled = compile_formula(expressions, eps)
    gridless = dict.fromkeys(["degree", "intervals", "graded", "copies", "delta"])
    choices = {"construction": "formula", "parts": compiled.parts, **gridless}
    return Built(compiled.network, choices, compiled.budget)


def _compiled_if_possible(expressions: Sequence[Expression], request: Request) -> Built:
    try:
        return _compiled(expressions, request.eps)
    except LimitError:
        return _on_grid(expressions, request, "compact", None)


def _on_grid(
    expressions: Sequence[Expression],
    request: Request,
    construction: str | None,
    smoothness: Fraction | None,
) -> Built:
    (d, n), domain = request.shape, expressions[0].domain
    _require_few_entries(request.shape)
    plain = [f.on_cube() for f in entries(expressions)]
    # A grid's table has one polynomial, or one for each entry of the input.
    spare = d * n - len(plain) if len(plain) > 1 else 0
    plain += [parse("0", domain).on_cube()] * spare
    formulas = {f: FormulaTarget(f) for f in dict.fromkeys(plain)}
    if smoothness is not None:
        for f, formula in formulas.items():
            require_smoothness(f, smoothness)
            formula.require_tractable(ceil(smoothness) - 1)
    build = build_paper if construction == "paper" else build_compact
    built = build([formulas[f] for f in plain], request)
    return replace(
        built, network=on_box(first_row(built.network) if spare else built.network, domain)
    )


def _from_code(
    code: Callable[..., Any],
    domain: Domain,
    request: Request,
    construction: str | None,
    smoothness: Fraction | None,
    constant: Any,
) -> Built:
    _require_few_entries(domain.shape)
    if smoothness is None or constant is None:
        raise InputError(
            "code cannot be bounded, so a callable needs its `smoothness` and `holder_constant`. "
            "Give both, or write the function as an expression."
        )
    targets = entries_of(code, domain, smoothness, _number("holder_constant", constant, 0, 10**300))
    built = (build_paper if construction == "paper" else build_compact)(targets, request)
    return replace(built, network=on_box(built.network, domain))


def _require_few_entries(shape: tuple[int, int]) -> None:
    if prod(shape) > MAX_ENTRIES:
        raise LimitError(
            f"the shape {shape[0]}x{shape[1]} has {prod(shape):,} entries, and the limit is "
            f"{MAX_ENTRIES} on a grid. Use a smaller --shape, or --construction formula."
        )


def _number(name: str, value: Any, least: Fraction | int, most: int) -> Fraction:
    number = positive(name, value)
    if not least <= number <= most:
        limit, remedy = (least, "Raise") if number < least else (most, "Lower")
        raise LimitError(
            f"{name} is {short_text(number)}, past the limit of {short_text(limit)}. {remedy} it."
        )
    return number


def _norm(value: Any) -> Fraction:
    try:
        if 1 <= rational(value) <= MAX_NORM:
            return rational(value)
    except InputError:
        pass
    raise InputError(f"--norm must be inf or a number from 1 to {MAX_NORM}, not {value!r:.40}.")
