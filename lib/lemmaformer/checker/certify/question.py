"""What a certificate is asked: the targets and the box. Both come from the user, not the file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lemmaformer.checker.bounds import require_defined
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.tokens import entries
from lemmaformer.checker.language.parser import listed, parse
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.errors import InputError, quoted
from lemmaformer.network import Transformer
from lemmaformer.network.boxes import Point
from lemmaformer.network.columns import places_of
from lemmaformer.network.shape import parse_shape


@dataclass(frozen=True)
class Question:
    """`targets` is one expression for a single row of outputs, or one an entry, row by row.

    `conditions` are those of `require_defined`. `remark` tells the reader, after the answer, if
    the network was built for another box.
    """

    network: Transformer
    targets: tuple[Expression, ...]
    domain: Domain
    conditions: tuple[str, ...]
    remark: str

    @property
    def dimension(self) -> int:
        return len(self.domain.box)

    @cached_property
    def entries(self) -> list[Expression]:
        """For each entry of the output, row by row, its target as a function on the unit cube."""
        plain = [f.on_cube() for f in entries(self.targets)]
        return plain * self.domain.shape[1] if len(plain) == 1 else plain

    def matrix(self, point: Point) -> tuple[Point, ...]:
        """The network's input that a point of the cube stands for."""
        raw, n = self.domain.from_cube(point), self.network.tokens
        return tuple(raw[start : start + n] for start in range(0, len(raw), n))


def read_question(
    network: Any, target: Any, *, variables: Any, shape: Any, domain: Any
) -> Question:
    """Check the arguments of `certify_network` against the network."""
    if not isinstance(network, Transformer):
        raise InputError(
            "only a standard Transformer can be certified on a box. "
            "Give one, such as `approximate` builds."
        )
    d, n, rows = network.inputs, network.tokens, network.outputs
    if shape is not None and parse_shape(shape) != (d, n):
        raise InputError(f"the network takes the shape {d}x{n}, not {shape}. Leave out --shape.")
    box = _bound_by_name(
        read_domain(shape=(d, n), variables=variables, domain=domain), network.columns
    )
    remark, sources = _remark(network, box), listed(target)
    try:
        targets = [parse(source, box) for source in sources]
    except InputError as error:
        raise type(error)(f"{error}{remark}") from None
    if len(targets) == rows > 1 and any(f.has_tokens for f in targets):
        targets = [f for f in targets for _ in range(n)]
    if not targets or (len(targets) != rows * n and (len(targets), rows) != (1, 1)):
        needed = f"{rows * n}, row by row" if rows > 1 else f"one, or {n}" if n > 1 else "one"
        raise InputError(
            f"got {len(sources)} expressions for an output of shape {rows}x{n}. Give {needed}; "
            "on the command line, put each in quotes."
        )
    return Question(network, tuple(targets), box, require_defined(*targets), remark)


def _bound_by_name(asked: Domain, stored: tuple[str, ...] | None) -> Domain:
    """The box, with each named variable at the input that the network knows by that name."""
    if not stored or not asked.columns or not asked.names:
        return asked
    places = places_of(stored, asked.columns)
    if None in places or len(set(places)) < len(places):
        raise InputError(
            f"the network's inputs are called {', '.join(map(quoted, stored))}, and not "
            f"{', '.join(asked.columns)}. Use those names, in any order, or x11, x21, ... for "
            "the inputs by their places."
        )
    sides = dict(zip(asked.names, asked.box, strict=True))
    names = [asked.columns[k] for k in places if k is not None]
    return read_domain(shape=asked.shape, variables={name: sides[name] for name in names})


def _remark(network: Transformer, asked: Domain) -> str:
    if not network.domain or not network.claimed_error or not network.claimed_error.target:
        return ""
    built = Domain.from_columns(asked.shape, network.domain, network.columns)
    if built.box == asked.box and (asked.names or not built.names):
        return ""
    text = "".join(c if c.isprintable() else "?" for c in str(built))
    return f" The file says that it was built for {text}: see --var and --domain."
