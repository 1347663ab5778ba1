"""Coq terms as a graph, and the definitions that spell out the part of it that is used."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from lemmaformer.checker.coq.weights import coq_list, fraction
from lemmaformer.network.boxes import Span


@dataclass(frozen=True, eq=False)
class CoqTerm:
    """A function of our Coq library, with its arguments. `label` begins its name in the file."""

    label: str
    head: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Deferred:
    """A term that can be made only later, and is made only if it is used."""

    make: Callable[[], "Fact"]


Fact = CoqTerm | Deferred


def expr(head: str, *arguments: Any) -> CoqTerm:
    """A node of an expression."""
    return CoqTerm("e", head, arguments)


def rule(name: str, *arguments: Any) -> CoqTerm:
    """A fact about expressions on the box B."""
    return CoqTerm("f", f"{name} B", arguments)


def near_rule(name: str, *arguments: Any) -> CoqTerm:
    """A fact about the neurons, whose wiring is D."""
    return CoqTerm("p", f"{name} B D", arguments)


def record(constructor: str, *fields: Any) -> CoqTerm:
    """Data, which is written where it is used."""
    return CoqTerm("", constructor, fields)


def interval(span: Span) -> CoqTerm:
    return record("Span", *map(Fraction, span))


def algebra(
    a: CoqTerm,
    b: CoqTerm,
    known: Iterable[Fact] = (),
    *,
    expand: bool = False,
    divisors: Iterable[Fact] = (),
) -> CoqTerm:
    """a = b, since they have one normal form once the `known` parts of a are replaced."""
    return rule("algebra", expand, list(known), list(divisors), a, b)


class Script:
    """Definitions in the order in which they are needed. Equal terms get one name."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[str, str] = {}
        self._written: dict[Fact, str] = {}

    def write(self, value: Any) -> str:
        """The text of a value. A whole number takes its type from the place where it stands."""
        if isinstance(value, CoqTerm | Deferred):
            if value not in self._written:
                self._written[value] = self._define(value)
            return self._written[value]
        if isinstance(value, list):
            return coq_list(map(self.write, value))
        if isinstance(value, Fraction):
            return fraction(value)
        if isinstance(value, bool):
            return str(value).lower()
        return f"({value})" if isinstance(value, int) and value < 0 else str(value)

    def _define(self, term: Fact) -> str:
        if isinstance(term, Deferred):
            return self.write(term.make())
        text = " ".join([term.head, *map(self.write, term.arguments)])
        if not term.label:
            return f"({text})"
        if text not in self._names:
            self._names[text] = f"{term.label}_{len(self.lines)}"
            self.lines.append(f"Definition {self._names[text]} := {text}.")
        return self._names[text]
