"""Whether a network keeps its guarantee in floating point, and the words for that.

A file's claim only says what to prove. The network's own error is proved afresh from its weights,
and the bound on rounding must fit into what that leaves of ε.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from math import inf, isfinite
from typing import Any

from lemmaformer.checker.bounds.definedness import proviso
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.certify.certificate import (
    Certificate,
    certify_network,
    rounded_text,
    text_beside,
)
from lemmaformer.checker.rounding.formats import Format
from lemmaformer.checker.rounding.search import RoundingBound
from lemmaformer.errors import InputError
from lemmaformer.network import OrdinaryTransformer
from lemmaformer.network.arguments import Progress, positive
from lemmaformer.network.scalars import short_text

UNSPENT = Fraction(1, 10)
"""The share of ε that a builder leaves for rounding."""

HARMLESS = Fraction(1, 100)
"""With no claim, rounding may change an output by this share of the outputs' spread."""

_FINER = Fraction(5, 4)  # A finer network rounds a little more.
_SECONDS = 30  # For branch and bound, which only a network of no known structure needs.


@dataclass(frozen=True)
class Rounding:
    """What was proved of a network in `dtype`. Print it for the words.

    No output is further than `change` from the exact network's. It is true if that is small enough
    to export. If the guarantee was proved too, no output is further than `total` from the target.
    """

    dtype: str
    change: float
    kept: bool
    text: str
    total: Fraction | None = None
    excused: bool = False  # Nothing was proved, and nothing had to be.

    def __bool__(self) -> bool:
        return self.kept

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Judge:
    """Decides for one network. `bound_in` makes its bound in a format. `spread` finds two outputs
    that are far apart, for a network with no claim. `eps` takes the place of the claim's ε."""

    network: Any
    bound_in: Callable[[Format], RoundingBound]
    spread: Callable[[], float]
    eps: Any = None
    progress: Progress | None = None

    def __call__(self, dtype: str) -> Rounding:
        claim, bound = getattr(self.network, "claimed_error", None), self._bound(dtype)
        eps = getattr(claim, "eps", None) if self.eps is None else positive("eps", self.eps)
        if claim is None or eps is None:
            return self._unclaimed(dtype, bound, eps)
        if claim.norm == "points":
            return self._at_rows(dtype, bound, eps)
        if claim.norm == "inf" and claim.target and not bound.lipschitz:
            return self._proved(dtype, bound, eps)
        room = eps - (1 - UNSPENT) * claim.eps
        allowed = f"{_below(room)}, which its builder left of ε = {short_text(eps)}"
        note = " The network's own error cannot be checked from its weights."
        return self._within(dtype, bound, room, allowed, note)

    def _bound(self, dtype: str) -> RoundingBound:
        return self.bound_in(Format.named(dtype))

    def _unclaimed(self, dtype: str, bound: RoundingBound, eps: Fraction | None) -> Rounding:
        note = " The network claims no error bound."
        if eps is not None:
            return self._within(dtype, bound, eps, f"ε = {short_text(eps)}", note)
        room = HARMLESS * Fraction(spread) if isfinite(spread := self.spread()) else Fraction(0)
        if dtype == "float64" and isinstance(self.network, OrdinaryTransformer):
            # A bound through several norms is often far too large, and there is no finer type.
            change = bound.on_domain(room)
            if room < change:
                text = f"In {dtype}, no useful bound on rounding was proved.{note}"
                return Rounding(dtype, change, False, text, excused=True)
        allowed = f"{_below(room)}, a hundredth of the spread of its outputs"
        return self._within(dtype, bound, room, allowed, note)

    def _within(
        self, dtype: str, bound: RoundingBound, room: Fraction, allowed: str, note: str
    ) -> Rounding:
        """For a network whose own error is not proved here."""
        change = bound.on_domain(room)
        where = "its domain" if getattr(self.network, "domain", None) else "the unit cube"
        where += f", with up to {bound.errors.tokens:,} tokens" * bound.free_length
        if change <= room:
            text = f"In {dtype}, rounding changes no output by more than {_above(change)}"
            return Rounding(dtype, change, True, f"{text} on {where}.{note}")
        problem = f"In {dtype}, on {where}, {_effect(change)}. The limit is {allowed}."
        finer = dtype == "float32" and bool((again := self("float64")) or again.excused)
        return _refusal(dtype, change, problem, finer, ["allow more with --eps"] * isfinite(change))

    def _at_rows(self, dtype: str, bound: RoundingBound, eps: Fraction) -> Rounding:
        """The file does not hold the table's labels, so only the rounding is spoken of."""
        points = self.network.claimed_error.points
        if not points or any(len(point) != bound.shape[0] * bound.shape[1] for point in points):
            problem = "The rows that the network's claim lists do not fit its shape."
            return _refusal(dtype, bound.on_domain(), problem, False, ["build it again"])
        change = bound.at_points(points, self.progress)
        where, limit = f"each of the table's {len(points):,} rows", f"ε = {short_text(eps)}"
        if change <= eps:
            text = f"Proved: in {dtype}, rounding changes the output by at most {_above(change)}"
            return Rounding(dtype, change, True, f"{text} at {where}, which is within {limit}.")
        problem = f"In {dtype}, at a row of the table, {_effect(change)}. The limit is {limit}."
        finer = dtype == "float32" and self._bound("float64").at_points(points) <= eps
        others = ["allow more with --eps" if isfinite(change) else "use the compact construction"]
        return _refusal(dtype, change, problem, finer, others)

    def _proved(self, dtype: str, bound: RoundingBound, eps: Fraction) -> Rounding:
        # A witness gives one bound, whatever is asked. The other arguments stop once within that.
        witness = getattr(self.network, "witness", None)
        asked = eps if witness else min(eps, (1 - UNSPENT) * self.network.claimed_error.eps)
        box = Domain.stated_by(self.network)
        box = replace(box, max_tokens=bound.errors.tokens) if box.any_length else box
        certificate = self._certificate(box, asked)
        if not certificate and asked < eps:
            certificate = self._certificate(box, eps)
        proved = certificate.bound
        if proved is None or proved > eps:
            found = "does not fit" if certificate.outcome == "refuted" else "could not be proved of"
            problem = f"An error of at most {short_text(eps)} {found} the network's weights."
            problem += f" {certificate}"
            again = "build it again" + f" with --max-tokens {box.max_tokens}" * box.any_length
            return _refusal(dtype, bound.on_domain(), problem, False, [again])
        change = bound.on_domain(eps - proved)
        if eps - proved < change < eps and certificate.cells:
            tighter = self._certificate(box, eps - Fraction(change))
            proved = tighter.bound if tighter and tighter.bound is not None else proved
        errs = f"The network errs by at most {_above(proved)}"
        if change <= eps - proved:
            total = proved + Fraction(change)
            text = (
                f"Proved: in {dtype}, the error is at most {text_beside(total, eps)} at every "
                f"point of {box}{proviso(certificate.conditions)}. {errs}, and rounding "
                f"adds at most {_above(change)}."
            )
            return Rounding(dtype, change, True, text, total)
        problem = (
            f"{dtype} would lose the proof that the error is within ε = {short_text(eps)}. {errs}, "
            f"which leaves {_below(eps - proved)}, and {_effect(change)}."
        )
        finer = (
            dtype == "float32" and self._bound("float64").on_domain(eps - proved) <= eps - proved
        )
        others = ["build it for a larger ε" + " or with --construction formula" * (not witness)]
        if _FINER * change < eps:
            smaller = _below(eps - _FINER * Fraction(change))
            others = [f"build it with --eps {smaller} and export that with --eps {short_text(eps)}"]
        return _refusal(dtype, change, problem, finer, others)

    def _certificate(self, box: Domain, eps: Fraction) -> Certificate:
        d, n = box.shape
        by_token = [i * n + t for t in range(n) for i in range(d)]
        variables = {box.name(k): box.box[k] for k in by_token}
        if box.any_length:
            variables = {f"x{i + 1}_k": side for i, side in enumerate(box.stored)}
        try:
            return certify_network(
                self.network,
                list(self.network.claimed_error.target),
                eps=eps,
                max_tokens=box.max_tokens,
                variables=variables,
                timeout=_SECONDS,
                progress=self.progress,
            )
        except InputError as error:
            return Certificate(
                outcome="undecided", eps=eps, reason=f"its claim is unusable: {error}"
            )


def _refusal(dtype: str, change: float, problem: str, finer: bool, others: list[str]) -> Rounding:
    remedies = " or ".join(["use --dtype float64"] * finer + others)
    advice = f" You can {remedies}." if remedies else ""
    return Rounding(dtype, change, False, problem + advice)


def _effect(change: float) -> str:
    if change == inf:
        return "the bound on rounding is infinite, as it is if a number may overflow"
    return f"rounding may change an output by {_above(change)}"


def _above(bound: Fraction | float) -> str:
    return rounded_text(Fraction(bound), ROUND_CEILING)


def _below(room: Fraction) -> str:
    return rounded_text(max(room, Fraction(0)), ROUND_FLOOR, 2)
