"""A user's formula, read into a list of arithmetic steps. The text is never executed.

The grammar, from the loosest binding to the tightest:

    sum     = product {("+" | "-") product}
    product = signed {("*" | "/") signed}
    signed  = {"+" | "-"} power
    power   = atom [("^" | "**") signed]
    atom    = number | variable | "pi" | "e" | function "(" sum {"," sum} ")" | "(" sum ")"

So `-x11^2` is `-(x11^2)` and `2^3^2` is `2^(3^2)`, as in mathematics. A variable that the user has
named may be called `e`, or like a function.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import reduce
from typing import Any, NoReturn

from lemmaformer.checker.bounds.domain import Domain, variable_name
from lemmaformer.checker.bounds.expression import INDICES, MAX_DIGITS, Expression, Steps
from lemmaformer.checker.bounds.operations import FUNCTIONS
from lemmaformer.checker.bounds.removable import without_singularities
from lemmaformer.errors import InputError, LimitError
from lemmaformer.network.scalars import NUMERAL, rational
from lemmaformer.network.shape import DEFAULT_MAX_TOKENS, entry_named

MAX_LENGTH = 10_000
MAX_NESTING = 50
NAME = r"[^\W\d²³¹⁰-⁹][^\W²³¹⁰-⁹]*"

_SPELLINGS = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
_OVER_TOKENS = {"sum": "sum", "mean": "mean", "max": "greatest", "min": "least"}
_FUNCTIONS = (*FUNCTIONS, "sqrt", "relu", *_OVER_TOKENS, "softmean")
_TOKEN = re.compile(rf"(?P<number>{NUMERAL})|(?P<name>{NAME})|\*\*|\S")
_FEATURE = re.compile(r"x([1-9][0-9]{0,8})_([tk])")
_TYPESET = str.maketrans("−×·", "-**")


def parse(source: Any, shape: tuple[int, int] | Domain) -> Expression:
    """Read text, or a sympy expression, as a function on a domain, or on the cube of a shape.

    Removable singularities on the domain are removed: the expression takes its limit there.

    >>> parse("sin(x11 + 2*x12) / 2", (1, 2)).variables
    (0, 1)
    """
    domain = shape if isinstance(shape, Domain) else Domain.cube(shape)
    if isinstance(source, Expression):
        source = source.text
    text = _written(source, domain) if hasattr(source, "free_symbols") else str(source)
    if len(text) > MAX_LENGTH:
        raise LimitError(
            f"the expression has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Shorten it."
        )
    return without_singularities(_Parser(text.translate(_TYPESET).strip(), domain).expression())


def read_into(steps: Steps, text: str, domain: Domain) -> int:
    """Append the text of a parsed expression to a program. Return the number of its result."""
    parser = _Parser(text, domain)
    parser.steps = steps
    return parser.sum()


def _written(source: Any, domain: Domain) -> str:
    """A sympy expression in our language. Its constants stay apart from symbols called e or pi."""
    from sympy.printing.str import StrPrinter

    taken = domain.names or ()

    class Printer(StrPrinter):  # type: ignore[misc]
        def _print_Exp1(self, constant: Any) -> str:
            return "exp(1)" if "e" in taken else "e"

        def _print_Pi(self, constant: Any) -> str:
            return "acos(-1)" if "pi" in taken else "pi"

        def _print_Symbol(self, symbol: Any) -> str:
            if symbol.name in ("e", "pi") and symbol.name not in taken:
                raise InputError(
                    f"the symbol {symbol.name} has no interval. Name it in `variables`."
                )
            return str(symbol.name)

    return re.sub(r"\b(Abs|Min|Max)\(", lambda call: call[0].lower(), Printer().doprint(source))


def parse_targets(sources: Any, shape: tuple[int, int] | Domain) -> tuple[Expression, ...]:
    """Read one expression for all outputs, or d*n of them, row by row.

    If d are given and some speak of tokens, each stands for its whole row.
    """
    d, n = shape.shape if isinstance(shape, Domain) else shape
    sources = listed(sources)
    if isinstance(shape, Domain) and shape.any_length:
        return parse_rows(sources, shape, (1, d))
    if len(sources) != d:
        require_target_count(len(sources), (d, n))
    targets = tuple(parse(source, shape) for source in sources)
    if len(targets) == d > 1 and any(f.has_tokens for f in targets):
        return tuple(f for f in targets for _ in range(n))
    require_target_count(len(targets), (d, n))
    return targets


def parse_rows(
    sources: list[Any], domain: Domain, counts: Collection[int]
) -> tuple[Expression, ...]:
    """Read an expression for each row of an output of any length, and list them entry by entry.

    Attention only approaches a maximum over the tokens, the more slowly the more there are. So
    with one, the expressions' domain has a largest length.
    """
    if len(sources) not in counts:
        domain.require_length(
            f"there are {len(sources)} expressions, and each must serve a whole row of the output",
            f"Give {' or '.join(map(str, sorted(set(counts))))}",
        )
    rows = [parse(source, domain) for source in sources]
    if any(step.operation in ("greatest", "least") for f in rows for step in f.steps):
        domain = replace(domain, max_tokens=domain.max_tokens or DEFAULT_MAX_TOKENS)
    rows = [replace(f, domain=domain) for f in rows]
    return tuple(f for f in rows for _ in range(domain.shape[1] if len(rows) > 1 else 1))


def listed(target: Any) -> list[Any]:
    """One expression, or those of a list, a list of rows, a sympy matrix or a NumPy array."""
    if hasattr(target, "tolist"):
        target = target.tolist()
    if isinstance(target, list | tuple):
        return [source for row in target for source in listed(row)]
    if is_code(target):
        raise InputError(
            "code cannot be bounded, and a list cannot hold callables. Write the target as an "
            "expression, or give `approximate` one callable that returns all the entries."
        )
    return [target]


def is_code(target: Any) -> bool:
    return callable(target) and not hasattr(target, "free_symbols")


def feature_named(name: str) -> tuple[int, str] | None:
    """The feature, from 1, and the index of a name like x1_t or x1_k."""
    match = _FEATURE.fullmatch(name)
    return match and (int(match[1]), match[2])


def require_target_count(count: int, shape: tuple[int, int]) -> None:
    """Refuse a number of targets that fills no output of this shape."""
    d, n = shape
    if count not in (1, d * n):
        choices = "one" if d * n == 1 else f"one, or {d * n} row by row"
        raise InputError(
            f"got {count} expressions for the shape {d}x{n}. Give {choices}; on the command "
            "line, put each in quotes."
        )


class _Parser:
    """Recursive descent: one method for each line of the grammar. Each returns a step's number."""

    def __init__(self, text: str, domain: Domain) -> None:
        self.text = text
        self.domain = domain
        self.names = {name: index for index, name in enumerate(domain.names or ())}
        self.tokens = list(_TOKEN.finditer(text))
        self.position = 0
        self.depth = -1
        self.steps = Steps()

    def expression(self) -> Expression:
        if not self.tokens:
            raise InputError("the expression is empty. Write a formula such as sin(x11).")
        result = self.sum()
        if self.position < len(self.tokens):
            self.unexpected("an operator")
        if "k" in self.steps.steps[result].tokens:
            self.refuse(
                "the running token k stands outside sum, mean, max, min and softmean. For the "
                "token whose output it is, write x1_t"
            )
        return self.steps.expression(result, self.domain, self.text)

    def sum(self) -> int:
        start, result = self.position, self.product()
        while sign := self.take("+", "-"):
            term = self.product()
            result = self.steps.apply(sign, (result, term), self.since(start))
        return result

    def product(self) -> int:
        start, result = self.position, self.signed()
        while sign := self.take("*", "/"):
            factor = self.signed()
            result = self.steps.apply(sign, (result, factor), self.since(start))
        return result

    def signed(self) -> int:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(
                f"the expression nests brackets or powers more than {MAX_NESTING} deep. Flatten it."
            )
        start, negative = self.position, False
        while sign := self.take("+", "-"):
            negative ^= sign == "-"
        result = self.power()
        self.depth -= 1
        if negative:
            return self.steps.apply("-", (self.steps.number(0), result), self.since(start))
        return result

    def power(self) -> int:
        start, base = self.position, self.atom()
        if not self.take("^", "**"):
            return base
        exponent = self.signed()
        return self.steps.apply("^", (base, exponent), self.since(start))

    def atom(self) -> int:
        if self.take("("):
            inner = self.sum()
            self.close()
            return inner
        if self.position == len(self.tokens) or not self.tokens[self.position].lastgroup:
            self.unexpected("a number, a variable or '('")
        token = self.tokens[self.position]
        self.position += 1
        if token.lastgroup == "number":
            return self.number(token[0])
        name = token[0]
        function = _SPELLINGS.get(name, name)
        if self.take("("):
            if function in _FUNCTIONS:
                return self.call(function)
            if name in (*self.names, "pi", "π", "e") or entry_named(name) or feature_named(name):
                self.refuse(f"'*' is missing after {name}. Write every product with '*'")
            self.refuse(f"unknown function {name!r}. The functions are {', '.join(_FUNCTIONS)}")
        if name in self.names:
            return self.coordinate(self.names[name], name)
        if name in ("pi", "π"):
            return self.steps.apply("pi", (), "pi")
        if name == "e":
            return self.steps.apply("exp", (self.steps.number(1),), "e")
        if function in _FUNCTIONS:
            self.refuse(f"{name} needs brackets. Write {name}(...)")
        return self.variable(name)

    def number(self, digits: str) -> int:
        exponent = digits.lower().partition("e")[2] or "0"
        if len(digits) > MAX_DIGITS or abs(int(exponent)) > MAX_DIGITS:
            raise LimitError(
                f"the number {digits[:30]} takes more than {MAX_DIGITS:,} digits to write out. "
                "Round it, or rescale the function."
            )
        return self.steps.number(rational(digits))

    def variable(self, name: str) -> int:
        d, n = self.domain.shape
        if (feature := feature_named(name)) and feature[0] <= d:
            leaf = next(leaf for leaf, index in INDICES.items() if index == feature[1])
            return self.steps.feature(leaf, feature[0] - 1, n, name)
        if self.domain.any_length and not entry_named(name):
            self.refuse(
                f"unknown variable {name!r}. In the shape {d}xn, x1_t is feature 1 of the output's "
                f"own token, and x{d}_k is feature {d} of the running one"
            )
        self.domain.require_length(f"{name} names one token", "Write it with x1_t and x1_k")
        if self.names:
            self.refuse(
                f"unknown variable {name!r}. The variables are {_shorten(', '.join(self.names))}: "
                f"use those, or add --var {name}=LOW:HIGH"
            )
        if (entry := entry_named(name)) and entry[0] <= d and entry[1] <= n:
            return self.coordinate((entry[0] - 1) * n + entry[1] - 1, name)
        last = variable_name(d * n - 1, (d, n))
        known = "only x11" if d * n == 1 else f"x11 to {last} (x12 is feature 1 of token 2)"
        remedy = "change --shape" if entry or feature else f"name it with --var {name}=LOW:HIGH"
        self.refuse(
            f"unknown variable {name!r}. The shape {d}x{n} has {known}: use "
            f"{'that' if d * n == 1 else 'those'}, or {remedy}"
        )

    def coordinate(self, index: int, name: str) -> int:
        low, high = self.domain.box[index]
        return self.steps.number(low) if low == high else self.steps.variable(index, name)

    def call(self, name: str) -> int:
        start, arguments = self.position - 2, [self.sum()]
        while self.take(","):
            arguments.append(self.sum())
        self.close()
        text, count = self.since(start), len(arguments)
        if name in ("min", "max") and count > 1:
            return reduce(lambda a, b: self.steps.apply(name, (a, b), text), arguments)
        if name == "softmean" and count != 2:
            self.refuse(f"softmean takes two arguments, not {count}. Write softmean(SCORE, VALUE)")
        if name != "softmean" and count != 1:
            self.refuse(f"{name} takes one argument, not {count}. Remove the others")
        if name == "sum":
            self.domain.require_length(
                f"{text} grows with the number of tokens, and attention only averages", "Use mean"
            )
        if name not in (*_OVER_TOKENS, "softmean"):
            return self.steps.apply(name, tuple(arguments), text)
        if name == "softmean" or "k" in self.steps.steps[arguments[0]].tokens:
            return self.steps.apply(_OVER_TOKENS.get(name, name), tuple(arguments), text)
        if name in ("min", "max"):
            self.refuse(
                f"{name} takes two or more arguments, or one in the running token, like "
                f"{name}(x1_k). Separate several with commas"
            )
        terms = self.steps.number(self.domain.shape[1] if name == "sum" else 1)
        return self.steps.apply("*", (terms, arguments[0]), text)

    def take(self, *choices: str) -> str | None:
        """Pass over the next token and return it, if it is one of `choices`."""
        if self.position < len(self.tokens) and self.tokens[self.position][0] in choices:
            self.position += 1
            return self.tokens[self.position - 1][0]
        return None

    def close(self) -> None:
        if not self.take(")"):
            self.unexpected("')'")

    def since(self, start: int) -> str:
        """The text read from token `start` on, short enough for a message."""
        return _shorten(
            self.text[self.tokens[start].start() : self.tokens[self.position - 1].end()]
        )

    def unexpected(self, wanted: str) -> NoReturn:
        if self.position == len(self.tokens):
            self.refuse(f"it ends where {wanted} should follow. Complete it")
        token = self.tokens[self.position]
        found = f"{token[0]!r} at character {token.start() + 1}"
        if token.lastgroup or token[0] == "(":
            self.refuse(f"an operator is missing before {found}. Write every product with '*'")
        if token[0] == ",":
            self.refuse(
                f"{found} is outside a function's brackets. Write decimals with a point, and give "
                "several expressions as separate arguments"
            )
        if token[0] in ("+", "-", "*", "/", "^", "**", ")"):
            self.refuse(f"{found} stands where {wanted} should. Check the operators and brackets")
        self.refuse(
            f"{found} is not allowed. Use numbers, variables, pi, e, + - * / ^, round brackets "
            f"and {', '.join(_FUNCTIONS)}"
        )

    def refuse(self, reason: str) -> NoReturn:
        raise InputError(f"cannot read the expression {_shorten(self.text)!r}: {reason}.")


def _shorten(text: str) -> str:
    return text if len(text) <= 80 else f"{text[:38]} ... {text[-37:]}"
