"""The statement of the theorem, in Coq's words and with the user's names. This is trusted."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lemmaformer.checker.bounds.domain import Domain, variable_name
from lemmaformer.checker.bounds.expression import Expression, FormulaStep
from lemmaformer.checker.coq.verbatim import NotInCoq, Requirement, Verbatim
from lemmaformer.checker.language.parser import parse
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.network import rational
from lemmaformer.network.boxes import Span

_FUNCTIONS = {
    **{name: name for name in ("exp", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: name for name in ("sinh", "cosh", "tanh", "sigmoid", "softplus", "erf")},
    "log": "ln",
    "abs": "Rabs",
    "max": "Rmax",
    "min": "Rmin",
}
_REDUCTIONS = {
    "sum": "Sum",
    "mean": "token_mean",
    "greatest": "token_max",
    "least": "token_min",
    "softmean": "softmean",
}
_NEEDS = {
    "NonZero": "{} <> 0",
    "Positive": "0 < {}",
    "NonNegative": "0 <= {}",
    "AtMostOne": "-1 <= {} <= 1",
}
_KEYWORDS = (
    "as at by cofix else end exists exists2 fix for forall fun if in let match mod return then "
    "using where with Axiom CoFixpoint Definition Fixpoint Hypothesis Parameter Prop SProp Set "
    "Theorem Type Variable"
)
_TAKEN = {
    *_KEYWORDS.split(),
    *_FUNCTIONS.values(),
    *_REDUCTIONS.values(),
    *("T", "X", "run", "PI", "power", "powerRZ", "Rpower"),
}
# How tightly Coq binds each form. A smaller level binds more tightly.
_ATOM, _CALL, _POWER, _NEGATION, _PRODUCT, _SUM = 0, 10, 30, 35, 40, 50


@dataclass(frozen=True)
class BoxSide:
    """The interval of a feature at one token, or at all of them if `token` is None."""

    feature: int
    token: int | None
    span: Span


@dataclass(frozen=True)
class OutputEntry:
    """The formula for a row of the output at one token, or at all of them."""

    row: int
    token: int | None
    formula: Verbatim


@dataclass(frozen=True)
class Proviso:
    """A requirement of a formula, whose own token is `token`, or any if that is None."""

    formula: Verbatim
    requirement: Requirement
    token: int | None

    @property
    def runs(self) -> bool:
        """Whether it speaks of the running token."""
        return "k" in self.formula.steps[self.requirement.step].tokens


def decimal_parts(x: Fraction) -> tuple[int, int]:
    """x over a power of ten, if it can be written so, and else in lowest terms."""
    powers = (10**places for places in range(x.denominator.bit_length() + 1))
    below = next((power for power in powers if power % x.denominator == 0), x.denominator)
    return int(x * below), below


class TheoremStatement:
    """That each of the `entries` is within `eps` of its formula, if X lies within the `sides`."""

    def __init__(self, targets: Sequence[Expression], eps: Fraction) -> None:
        self.domain, self.eps = targets[0].domain, eps
        self.tokens = n = self.domain.shape[1]
        formulas = {f.text: Verbatim(f) for f in targets}
        self.entries: list[OutputEntry] = []
        for row, start in enumerate(range(0, len(targets), n)):
            texts = [f.text for f in targets[start : start + n]]
            tokens = [None] if n > 1 and len(set(texts)) == 1 else range(n)
            self.entries += [OutputEntry(row, t, formulas[texts[t or 0]]) for t in tokens]
        self.sides = _sides(self.domain)
        self._used = [step for f in formulas.values() for step in f.steps]
        self._features = sorted(
            {side.feature for side in self.sides if side.token is None}
            | {int(step.value) for step in self._used if step.tokens and not step.arguments}
            if n > 1
            else ()
        )
        provisos = (
            Proviso(e.formula, r, e.token if "t" in e.formula.steps[r.step].tokens else 0)
            for e in self.entries
            for r in e.formula.requirements
        )
        self.provisos = list({self.condition(p): p for p in provisos}.values())

    def text(self, assumed: Collection[Proviso]) -> str:
        """The definition of `claim`. The provisos that are not `assumed` are claimed too."""
        named = {int(step.value) for step in self._used if step.operation == "variable"}
        named |= {s.feature * self.tokens + s.token for s in self.sides if s.token is not None}
        if self.tokens == 1:
            named = set(range(len(self.domain.box)))
        names = [f"let x{i + 1} := X {i}%nat in" for i in self._features]
        names += [
            f"let {self._name(i)} := X {i // self.tokens}%nat {i % self.tokens}%nat in"
            for i in sorted(named)
        ]
        hypotheses = [*map(self._side, self.sides)]
        hypotheses += [self.condition(p) for p in self.provisos if p in assumed]
        claims = [self.condition(p) for p in self.provisos if p not in assumed]
        claims += map(self._claim, self.entries)
        lines = [
            "Definition claim (T : transformer) : Prop := forall X : mat,",
            *_filled(names),
            *_filled([f"{hypothesis} ->" for hypothesis in hypotheses]),
            " /\\\n  ".join(claims) + ".",
        ]
        return "\n  ".join(lines)

    def condition(self, proviso: Proviso) -> str:
        """A proviso, as the statement has it."""
        need, step = proviso.requirement.need, proviso.requirement.step
        text = _NEEDS[need].format(self._written(proviso.formula, step, proviso.token, _SUM))
        text = self._for_all("k", text) if proviso.runs else text
        return self._for_all("t", text) if proviso.token is None else text

    def _side(self, side: BoxSide) -> str:
        low, high = (_number(end, _PRODUCT) for end in side.span)
        if side.token is None:
            return self._for_all("k", f"{low} <= x{side.feature + 1} k <= {high}")
        return f"{low} <= {self._name(side.feature * self.tokens + side.token)} <= {high}"

    def _claim(self, entry: OutputEntry) -> str:
        formula = self._written(entry.formula, entry.formula.last, entry.token, _PRODUCT)
        output = f"run T X {entry.row}%nat {_token(entry.token)}"
        text = f"Rabs ({output} - {formula}) <= {_number(self.eps, _PRODUCT)}"
        return self._for_all("t", text) if entry.token is None else text

    def _for_all(self, token: str, text: str) -> str:
        return f"(forall {token}, ({token} < {self.tokens})%nat -> {text})"

    def _name(self, index: int) -> str:
        """The user's name. It gets a prime if the statement needs it for something else."""
        name = self.domain.name(index)
        if not re.fullmatch("[A-Za-zΑ-Ρα-ωΣ-Ω][A-Za-zΑ-Ρα-ωΣ-Ω0-9_]*", name):
            return variable_name(index, self.domain.shape) + "''"
        bound = {f"x{i + 1}" for i in self._features}
        if self.tokens > 1 or any(step.operation in _REDUCTIONS for step in self._used):
            bound |= {"t", "k"}
        return f"{name}'" if name in _TAKEN | bound else name

    def _written(self, formula: Verbatim, index: int, token: int | None, level: int) -> str:
        """A step, in brackets unless it binds as tightly as `level`."""
        text, own_level = self._step(formula, formula.steps[index], token)
        return text if own_level <= level else f"({text})"

    def _step(self, formula: Verbatim, step: FormulaStep, token: int | None) -> tuple[str, int]:
        def part(position: int, level: int = _ATOM) -> str:
            return self._written(formula, step.arguments[position], token, level)

        operation, positions = step.operation, range(len(step.arguments))
        if not step.arguments:
            return self._leaf(step, token)
        if formula.is_negation(step):
            # Without brackets, Coq would read a minus and a number as one negative number.
            is_number = formula.steps[step.arguments[1]].operation == "number"
            return f"- ({part(1)})" if is_number else f"- {part(1, _POWER)}", _NEGATION
        if operation in ("+", "-", "*", "/"):
            level = _SUM if operation in "+-" else _PRODUCT
            return f"{part(0, level)} {operation} {part(1, level - 1)}", level
        if operation == "^":
            if (whole := formula.whole(step.arguments[1])) is None:
                varies = formula.steps[step.arguments[1]].variables
                return f"{'Rpower' if varies else 'power'} {part(0)} {part(1)}", _CALL
            if whole < 0:
                return f"powerRZ {part(0)} ({whole})", _CALL
            return f"{part(0, _CALL)} ^ {whole}", _POWER
        if operation == "relu":
            return f"Rmax {part(0)} 0", _CALL
        if operation in _REDUCTIONS:
            bodies = " ".join(f"(fun k => {part(i, _SUM)})" for i in positions)
            return f"{_REDUCTIONS[operation]} {self.tokens} {bodies}", _CALL
        if operation not in _FUNCTIONS:
            raise NotInCoq(f"there is no rule for the function {operation}")
        return " ".join([_FUNCTIONS[operation], *map(part, positions)]), _CALL

    def _leaf(self, step: FormulaStep, token: int | None) -> tuple[str, int]:
        if step.operation == "number":
            return _number(step.value, _ATOM), _ATOM
        if step.operation == "pi":
            return "PI", _ATOM
        if step.operation == "variable" or self.tokens == 1:
            return self._name(int(step.value)), _ATOM
        return f"x{step.value + 1} {'k' if step.operation == 'running' else _token(token)}", _CALL


def claim_text(formula: str, *, eps: Any, **box: Any) -> str:
    """What a theorem would claim for one formula, on a box as `read_domain` takes it."""
    return TheoremStatement([parse(formula, read_domain(**box))], rational(eps)).text(())


def _sides(domain: Domain) -> list[BoxSide]:
    d, n = domain.shape
    sides = []
    for feature in range(d):
        row = domain.box[feature * n : (feature + 1) * n]
        tokens = [None] if n > 1 and len(set(row)) == 1 and not domain.names else range(n)
        sides += [BoxSide(feature, token, row[token or 0]) for token in tokens]
    return sides


def _token(token: int | None) -> str:
    return "t" if token is None else f"{token}%nat"


def _number(x: Fraction, level: int) -> str:
    above, below = decimal_parts(x)
    places = len(str(below)) - 1
    if below != 10**places:
        text = f"{above} / {below}"
    else:
        digits = str(abs(above)).zfill(places + 1)
        text = "-" * (x < 0) + (f"{digits[:-places]}.{digits[-places:]}" if places else digits)
    return f"({text})" if level < _PRODUCT and (x < 0 or "/" in text) else text


def _filled(pieces: Sequence[str], width: int = 84) -> list[str]:
    """Lines of whole pieces."""
    lines: list[str] = []
    for piece in pieces:
        if lines and len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(piece)
    return lines
