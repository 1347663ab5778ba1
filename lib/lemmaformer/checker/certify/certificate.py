"""The three outcomes of a certificate, and their words."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lemmaformer.checker.bounds.definedness import proviso
from lemmaformer.checker.bounds.domain import variable_name
from lemmaformer.checker.certify.attempts import Attempts
from lemmaformer.checker.certify.lengths import AnyLengthAttempts
from lemmaformer.checker.certify.question import Question, read_question
from lemmaformer.checker.certify.refutation import Miss
from lemmaformer.errors import InputError
from lemmaformer.evidence.outcome import Outcome
from lemmaformer.network import OrdinaryTransformer, Transformer, rational
from lemmaformer.network.boxes import Point
from lemmaformer.network.scalars import readable_text, short_text, to_decimal
from lemmaformer.processes import job_count

if TYPE_CHECKING:
    from lemmaformer.checker.coq.checking import CoqTheorem


@dataclass(frozen=True, kw_only=True)
class Certificate:
    """What was shown of "the error is at most `eps` on the whole box". Print it for the words.

    If `outcome` is `"proved"`, no entry errs by more than `bound` at any point, which took `cells`
    cells or boxes. If it is `"refuted"`, some entry errs by at least `error` at `point`, a d x n
    matrix. If it is `"undecided"`, nothing was shown. `reason` gives the details of each.

    Without `eps`, a proof has both: the largest error lies between `error` and `bound`.

    A proof may list `conditions` without which the target has no value, like `1 - sin(x) >= 0`,
    and which were neither proved nor refuted. The bound then holds where the target is defined.
    `remark` says so if the network's file speaks of another box. `coq` is the theorem that Coq
    checked, if one was asked for.
    """

    outcome: Literal["proved", "refuted", "undecided"]
    eps: Fraction | None
    reason: str
    bound: Fraction | None = None
    cells: int = 0
    point: tuple[tuple[Fraction, ...], ...] | None = None
    error: Fraction | None = None
    conditions: tuple[str, ...] = ()
    remark: str = field(default="", compare=False)
    coq: "CoqTheorem | None" = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return self.outcome == "proved"

    def __str__(self) -> str:
        return f"{self.outcome.capitalize()}: {self.reason}{self.remark}"

    def as_outcome(self) -> Outcome:
        """Say what this shows to a `Statement`, which takes a certificate as a claim's outcome."""
        if self.eps is None:
            raise InputError(
                "a claim needs a bound that could fail. Give `certify_network` an eps."
            )
        return Outcome(
            "holds" if self.outcome == "proved" else self.outcome,
            "proof-at-size",
            "certify",
            sizes="this network",
            detail=f"ε = {short_text(self.eps)}",
            refutation="" if self else self.reason,
            assumes=self.conditions,
            by_coq=self.coq is not None,
        )


def certify_network(
    network: Transformer | OrdinaryTransformer,
    target: Any,
    *,
    eps: Any = None,
    shape: Any = None,
    max_tokens: int | None = None,
    variables: Any = None,
    domain: Any = None,
    timeout: float = 120,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    coq: str | Path | None = None,
) -> Certificate:
    """Prove or refute that the network is within `eps` of `target` on the whole box.

    Without `eps`, enclose its largest error, within 1% if time allows. `target` is one expression,
    for every entry of a 1 x n output, or a list with one for each entry, row by row. The box is the
    unit cube, unless `variables` or `domain` give another, as for `approximate`.

    If the network takes any length, so does the proof: up to `max_tokens`, which is 1,024 by
    default if the target has a `max` or a `min` over the tokens. `shape` asks about one length.

    The proof is about the weights alone. Sampling and search stop after `timeout` seconds. The work
    is spread over `jobs` processes, or the Dask cluster at `scheduler`; `progress` is called with
    the part that is settled, and the whole.

    With `coq`, the name of a .v file, the bound counts as proved only once Coq has checked it as
    a theorem, which is then saved there. That needs a network from the formula compiler. The
    count of `progress` starts again for Coq's steps.
    """
    question = read_question(
        network, target, variables=variables, shape=shape, domain=domain, max_tokens=max_tokens
    )
    eps = None if eps is None else rational(eps)
    if eps is not None and eps < 0:
        raise InputError("eps is negative, and no error is. Give a bound such as 1e-3.")
    if not timeout >= 0:
        raise InputError(f"the timeout is {timeout}. Give 0 or more seconds.")
    path = None if coq is None else _coq_file(question, eps, Path(coq))
    kind = AnyLengthAttempts if question.domain.any_length else Attempts
    attempts = kind(question, job_count(jobs), scheduler, progress, timeout)
    if eps is None:
        attempts.enclose()
    else:
        attempts.decide(eps)
    certificate = _enclosure(attempts) if eps is None else _decision(attempts, eps)
    if path and certificate:
        certificate = _by_coq(certificate, path, attempts)
    return replace(certificate, remark=question.remark)


def _coq_file(question: Question, eps: Fraction | None, path: Path) -> Path:
    """Refuse what Coq could not check, before any long work."""
    from lemmaformer.checker.coq.checking import require_coq

    if eps is None:
        raise InputError("a theorem needs a bound to state. Give --eps too.")
    if question.domain.any_length:
        raise InputError(
            "Coq checks one number of tokens at a time, and this network takes any. "
            f"Name one, as in --shape {question.domain.shape[0]}x8."
        )
    require_coq(path)
    return path


def _by_coq(proof: Certificate, path: Path, attempts: Attempts) -> Certificate:
    from lemmaformer.checker.coq.checking import checked_theorem
    from lemmaformer.checker.coq.verbatim import NotInCoq

    assert proof.eps is not None
    try:
        theorem = checked_theorem(
            attempts.question, proof.eps, path, attempts.jobs, attempts.progress
        )
    except NotInCoq as problem:
        reason = f"Coq did not check it, because {problem}. Without Coq, it is proved that"
        return Certificate(outcome="undecided", eps=proof.eps, reason=f"{reason} {proof.reason}")
    reason = f"{proof.reason} Coq checked `certified : claim T` for the network T in {path}"
    reason += ", under the conditions that the claim assumes." if theorem.assumes else "."
    return replace(proof, reason=reason, conditions=theorem.assumes, coq=theorem)


def _decision(attempts: Attempts, eps: Fraction) -> Certificate:
    question, bound = attempts.missed or attempts.question, attempts.bound
    if attempts.miss:
        text = _missed(question, attempts.miss, text_beside(attempts.least, eps))
        return _with_miss(Certificate(outcome="refuted", eps=eps, reason=f"{text}."), attempts)
    if bound is not None and bound <= eps:
        return _proved(
            attempts, eps, f"the error is at most {text_beside(bound, eps)} at every point of"
        )
    reason = f"no proof, because {_failed(attempts)}. "
    if bound is not None:
        reason += f"The best bound shown is {rounded_text(bound, ROUND_CEILING)}. "
    reason += "A search found no point that violates the bound either." + attempts.note
    return Certificate(outcome="undecided", eps=eps, reason=reason)


def _enclosure(attempts: Attempts) -> Certificate:
    assert attempts.miss
    least = rounded_text(attempts.least, ROUND_FLOOR)
    worst = _missed(attempts.missed or attempts.question, attempts.miss, least)
    if attempts.bound is None:
        reason = f"no bound, because {_failed(attempts)}. At the worst point found, {worst}."
        return _with_miss(Certificate(outcome="undecided", eps=None, reason=reason), attempts)
    most = rounded_text(attempts.bound, ROUND_CEILING)
    proof = _proved(attempts, None, f"the largest error lies between {least} and {most} on")
    reason = f"{proof.reason} At the worst point found, {worst}."
    if not attempts.is_close:
        reason += f" The two are more than 1% apart, because {_failed(attempts)}."
    return _with_miss(replace(proof, reason=reason), attempts)


def _proved(attempts: Attempts, eps: Fraction | None, claim: str) -> Certificate:
    box, conditions = attempts.question.domain, attempts.question.conditions
    plain = box.is_cube and not box.names and not box.any_length
    reason = f"{claim} {'the cube' if plain else box}"
    return Certificate(
        outcome="proved",
        eps=eps,
        reason=f"{reason}{proviso(conditions)}.",
        bound=attempts.bound,
        cells=attempts.cells,
        conditions=conditions,
    )


def _with_miss(certificate: Certificate, attempts: Attempts) -> Certificate:
    assert attempts.miss
    point = (attempts.missed or attempts.question).matrix(attempts.miss.point)
    return replace(certificate, point=point, error=attempts.miss.error)


def _missed(question: Question, miss: Miss, error: str) -> str:
    entry = (
        "y"
        + variable_name(miss.entry, (question.network.outputs, question.network.output_tokens))[1:]
    )
    return f"{entry} errs by at least {error} at {_place(question, miss.point, readable_text)}"


def _failed(attempts: Attempts) -> str:
    if attempts.failure is None:
        return "the time ran out"
    if attempts.failure.point is None:
        return attempts.failure.reason
    place = _place(attempts.question, attempts.failure.point, lambda x: f"{float(x):.6g}")
    return f"{attempts.failure.reason} near {place}"


def _place(question: Question, point: Point, write: Callable[[Fraction], str]) -> str:
    raw = question.domain.from_cube(point)
    return ", ".join(f"{question.domain.name(i)} = {write(x)}" for i, x in enumerate(raw))


def rounded_text(value: Fraction, rounding: str, digits: int = 4) -> str:
    return f"{to_decimal(value, digits, rounding):g}"


def text_beside(value: Fraction, eps: Fraction) -> str:
    """A bound rounded towards eps, to as few digits from 4 as keep it on its side of eps."""
    above, digits = value > eps, 4
    while True:
        shown = rounded_text(value, ROUND_FLOOR if above else ROUND_CEILING, digits)
        if (Fraction(Decimal(shown)) > eps) == above:
            return shown
        if value == eps:
            return readable_text(value)
        digits *= 2
