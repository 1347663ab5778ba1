"""The identities that may make a formula cheaper, each used only where its condition is proved.

a * b = ±exp(log|a| + log|b|)                   a and b keep their signs
log(A + B) = a + softplus(b - a)                A = exp(a), B = exp(b)
cos(u) = ±cos|u - c|, sin(u) = ±cos|u - c|      c is a crest or a trough
u^2 = |u|^2
g(u) = g(max(u, low))                           g reads u < low as low, as a root does
"""

from dataclasses import dataclass
from fractions import Fraction
from math import pi

from lemmaformer.checker.bounds.expression import FormulaStep
from lemmaformer.checker.rewriting.cores import core, groups, is_affine
from lemmaformer.checker.rewriting.spans import Spans
from lemmaformer.checker.rewriting.terms import (
    HEADS,
    Term,
    call,
    maximum,
    minimum,
    number,
    product,
    rebuilt,
    scaled,
    term,
    times,
    total,
    without_scale,
)
from lemmaformer.network.boxes import sign_of

_PI = Fraction(pi)
_LONG_WAVE = 4 * _PI
_MAX_SOFTPLUS_TERMS = 4


@dataclass(frozen=True)
class Strategy:
    """Which identities to use. Each choice gives the same function.

    Products of at least `logarithms` factors go through logarithms (0: none does), and with
    `softplus` so do sums of such products. `divide_once` multiplies denominators together first.
    `reflect` folds even powers and short waves onto themselves, as long waves always are. Without
    `fuse`, each function stands alone.
    """

    logarithms: int = 0
    softplus: bool = False
    divide_once: bool = False
    reflect: bool = False
    fuse: bool = True


class Rewriter:
    """Rewrites terms from the inside out. What is known of a term's range passes to the new one."""

    def __init__(self, spans: Spans, strategy: Strategy) -> None:
        self.spans, self.strategy = spans, strategy
        self._done: dict[Term, Term] = {}

    def __call__(self, u: Term) -> Term:
        if not u.leaves or not u.children:
            return u
        if u not in self._done:
            plain = rebuilt(u, [self(child) for child in u.children])
            if plain is not u:
                self.spans.narrow(plain, self.spans(u))
            scale, rest = without_scale(plain) if u.kind == "product" else (1, plain)
            self._done[u] = result = scaled(self._rewritten(rest), scale) if rest.leaves else plain
            if result is not plain:
                self.spans.narrow(result, self.spans(u))
        return self._done[u]

    def _rewritten(self, u: Term) -> Term:
        if u.kind in ("sum", "max", "abs", *HEADS) or not u.children:
            return u
        if u.kind == "product":
            u = self._of_sizes(u) if self.strategy.reflect else u
            u = self._in_logarithms(u) if self.strategy.logarithms else u
        elif u.kind in ("sin", "cos"):
            u = self._reflected(u)
        elif u.kind == "log" and self.strategy.logarithms and self.spans(u.children[0])[0] > 0:
            u = self._log(u.children[0])
        elif u.kind != "apart":
            u = self._clamped(u)
        return u if self.strategy.fuse or not u.leaves or is_affine(u) else term("apart", [u])

    def _of_sizes(self, u: Term) -> Term:
        """An even power of something of both signs, as a power of its size."""
        ((base, exponent), *others) = u.members
        low, high = self.spans(base)
        if others or exponent % 2 or not (4 * low < -high and -low < 4 * high):
            return u
        return product([(call("abs", base), exponent)])

    def _in_logarithms(self, u: Term) -> Term:
        factors = [product(group) for group in groups(u)]
        signs = {factor: sign_of(self.spans(factor)) for factor in factors}
        signed = [factor for factor in factors if signs[factor]]
        if len(signed) < max(self.strategy.logarithms, 2):
            return u
        whole = times(*signed)
        sign = (-1) ** sum(signs[factor] < 0 for factor in signed)
        logarithm = total((self._log(factor), 1) for factor in signed)
        if sign_of(self.spans(whole)):
            self.spans.narrow(logarithm, self.spans(call("log", scaled(whole, sign))))
        rest = product([(u, 1), (whole, -1)])
        return times(rest, scaled(call("exp", logarithm), sign))

    def _log(self, u: Term) -> Term:
        """log|u|, where u is proved to keep one sign."""
        size = scaled(u, sign_of(self.spans(u)))
        if size.rational == 1:
            return number(0)
        result = self._expanded_log(u) if u.leaves else None
        if result is None:
            return call("log", size)
        self.spans.narrow(result, self.spans(call("log", size)))
        return result

    def _expanded_log(self, u: Term) -> Term | None:
        if u.kind == "exp":
            return u.children[0]
        if u.kind == "root" and self.spans(u.children[0])[0] > 0:
            return times(u.children[1], self._log(u.children[0]))
        if u.kind == "product" and all(sign_of(self.spans(child)) for child in u.children):
            return total((self._log(child), k) for child, k in u.members)
        if u.kind != "sum":
            return None
        if len(u.children) == 1 and not u.numbers[-1]:
            return total([(self._log(u.children[0]), 1), (self._log(number(u.numbers[0])), 1)])
        return self._log_of_sum(u) if self.strategy.softplus and self.spans(u)[0] > 0 else None

    def _log_of_sum(self, u: Term) -> Term | None:
        addends = [total(group) for group in groups(u)]
        if all(not core(addend).children for addend in addends):
            return None
        if (constant := total([(u, 1), *((addend, -1) for addend in addends)])).rational != 0:
            addends.append(constant)
        if not 2 <= len(addends) <= _MAX_SOFTPLUS_TERMS:
            return None
        if any(self.spans(addend)[0] <= 0 for addend in addends):
            return None
        # With the largest first, softplus has its least slope.
        addends.sort(key=lambda addend: -self.spans(addend)[0] * self.spans(addend)[1])
        a, *others = map(self._log, addends)
        for b in others:
            a = total([(a, 1), (call("softplus", total([(b, 1), (a, -1)])), 1)])
        return a

    def _reflected(self, u: Term) -> Term:
        """Each reflection about a crest or a trough near the middle about halves the range."""
        name, angle, sign = u.kind, u.children[0], 1
        low, high = self.spans(angle)
        if high - low <= _LONG_WAVE and not self.strategy.reflect:
            return u
        while True:
            phase = Fraction(name == "sin", 2)
            turns = round((low + high) / 2 / _PI - phase)
            centre = (turns + phase) * _PI
            if 4 * max(high - centre, centre - low) > 3 * (high - low) or high == low:
                return scaled(call(name, angle), sign)
            angle = call("abs", total([(angle, 1), (call("pi"), -turns - phase)]))
            name, sign = "cos", -sign if turns % 2 else sign
            low, high = self.spans(angle)

    def _clamped(self, u: Term) -> Term:
        """The kink at the end of a function's domain becomes an exact maximum or minimum."""
        meaning = FormulaStep(u.kind, (0,), u.numbers[0]).meaning
        assert meaning
        argument, (low, high) = u.children[0], self.spans(u.children[0])
        if meaning.domain.low is not None and low < meaning.domain.low:
            argument = maximum([argument, number(meaning.domain.low)])
        if meaning.domain.high is not None and high > meaning.domain.high:
            argument = minimum([argument, number(meaning.domain.high)])
        return rebuilt(u, [argument, *u.children[1:]])
