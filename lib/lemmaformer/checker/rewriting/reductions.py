"""Reductions over the running token k, as attention heads.

A head averages a value of k, with scores that are sums of (a query of t) * (a key of k). So a
body is first separated into such a sum of products. One that cannot be is written out, token by
token, and then its size grows with their number.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce

from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.rewriting.cores import as_line
from lemmaformer.checker.rewriting.spans import Spans
from lemmaformer.checker.rewriting.terms import (
    ONE,
    Term,
    call,
    maximum,
    product,
    rebuilt,
    scaled,
    term,
    times,
    total,
    variable,
    without_scale,
)
from lemmaformer.errors import LimitError

Pairs = dict[Term, Term]
"""The sum of the products of each key, in which k is not free, and its value, in which t is not."""

MAX_PAIRS = 600
MAX_WRITTEN_OUT = 20_000


class _Inseparable(Exception):
    """No short sum of products was found."""


def softmean(score: Term, value: Term, domain: Domain, spans: Spans) -> Term:
    """The mean of the value with weights proportional to exp(score)."""
    try:
        pairs = [(query, key) for query, key in _separated(score).items() if key.running]
        scores = [u for query, key in pairs for u in (query, at_own_token(key))]
        return total(
            (times(factor, _average(at_own_token(body), scores) if body.running else body), 1)
            for factor, body in _separated(value).items()
        )
    except _Inseparable:
        if not score.running:
            return total((u, Fraction(1, domain.shape[1])) for u in _written_out(value, domain))
        weights = _written_out(call("exp", score), domain)
        weighted = map(times, weights, _written_out(value, domain))
        denominator = total((u, 1) for u in weights)
        addend = call("exp", at_own_token(score))  # The one for k = t.
        spans.narrow(denominator, (spans(addend)[0], spans(denominator)[1]))
        return product([(total((u, 1) for u in weighted), 1), (denominator, -1)])


def greatest(value: Term, domain: Domain) -> Term:
    """The largest value at any token."""
    try:
        of_t, of_k = _two_addends(value)
    except _Inseparable:
        return maximum(_written_out(value, domain))
    return total([(of_t, 1), (term("peak", [at_own_token(of_k)]) if of_k.running else of_k, 1)])


def _average(value: Term, scores: list[Term]) -> Term:
    weight, inner, offset = as_line(value)
    return total([(term("average", [inner, *scores]), weight), (offset, 1)])


def _separated(u: Term) -> Pairs:
    if not u.running:
        return _collected([(u, ONE)])
    if not u.own:
        return {ONE: u}
    if u.kind == "sum":
        pairs = [(a, scaled(b, w)) for child, w in u.members for a, b in _separated(child).items()]
        return _collected([*pairs, (ONE, total([], u.numbers[-1]))])
    if u.kind == "product":
        return reduce(_multiplied, (_raised(child, int(k)) for child, k in u.members))
    if u.kind == "exp":
        of_t, of_k = _two_addends(u.children[0])
        return {call("exp", of_t): call("exp", of_k)}
    if u.kind in ("sin", "cos"):
        (sin_t, sin_k), (cos_t, cos_k) = (
            [call(name, addend) for addend in _two_addends(u.children[0])]
            for name in ("sin", "cos")
        )
        if u.kind == "sin":
            return {sin_t: cos_k, cos_t: sin_k}
        return {cos_t: cos_k, sin_t: scaled(sin_k, -1)}
    raise _Inseparable


def _raised(base: Term, exponent: int) -> Pairs:
    if not (base.own and base.running):
        return _separated(product([(base, exponent)]))
    if not 0 < exponent <= 16:
        raise _Inseparable
    return reduce(_multiplied, [_separated(base)] * exponent)


def _multiplied(left: Pairs, right: Pairs) -> Pairs:
    if len(left) * len(right) > MAX_PAIRS:
        raise _Inseparable
    return _collected((times(a, c), times(b, d)) for a, b in left.items() for c, d in right.items())


def _collected(pairs: Iterable[tuple[Term, Term]]) -> Pairs:
    addends: dict[Term, list[tuple[Term, Fraction]]] = {}
    for of_t, of_k in pairs:
        scale, rest = without_scale(of_t)
        addends.setdefault(rest, []).append((of_k, scale))
    sums = {of_t: total(addends[of_t]) for of_t in sorted(addends, key=lambda u: u.order)}
    return {of_t: of_k for of_t, of_k in sums.items() if of_k.rational != 0}


def _two_addends(u: Term) -> tuple[Term, Term]:
    """u as something in which k is not free, plus something in which t is not."""
    pairs = _separated(u).items()
    if any(a.own and b.running for a, b in pairs):
        raise _Inseparable
    of_t = total((times(a, b), 1) for a, b in pairs if not b.running)
    return of_t, total((times(a, b), 1) for a, b in pairs if b.running)


def at_own_token(u: Term) -> Term:
    """What each token computes of itself, for the others to read."""
    return _substituted(u, lambda feature: variable("own", feature), {})


def _written_out(u: Term, domain: Domain) -> list[Term]:
    domain.require_length(
        "a reduction would have to be written out token by token, because attention cannot split "
        "its body into parts in t and parts in k"
    )
    tokens = domain.shape[1]
    if u.size * tokens > MAX_WRITTEN_OUT:
        raise LimitError(
            f"a reduction over {tokens:,} tokens is too long to write out, and its body is no sum "
            "of products of something in t and something in k."
        )

    def at(token: int) -> Term:
        return _substituted(u, lambda feature: variable("entry", feature * tokens + token), {})

    return [at(token) for token in range(tokens)]


def _substituted(u: Term, leaf: Callable[[int], Term], done: dict[Term, Term]) -> Term:
    """u with `leaf(i)` for feature i of the running token."""
    if u.kind == "running":
        return leaf(int(u.numbers[0]))
    if u.running and u not in done:
        done[u] = rebuilt(u, [_substituted(child, leaf, done) for child in u.children])
    return done.get(u, u)
