"""What a certificate is asked: the targets and the box. Both come from the user, not the file."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from lemmaformer.checker.bounds import require_defined
from lemmaformer.checker.bounds.domain import Domain
from lemmaformer.checker.bounds.expression import Expression
from lemmaformer.checker.bounds.tokens import entries
from lemmaformer.checker.language.parser import listed, parse, parse_rows
from lemmaformer.checker.language.variables import read_domain
from lemmaformer.errors import InputError, quoted
from lemmaformer.network import OrdinaryTransformer, Transformer
from lemmaformer.network.boxes import Point
from lemmaformer.network.columns import places_of
from lemmaformer.network.shape import features_at_any_length, parse_shape, read_max_tokens


@dataclass(frozen=True)
class Question:
    """`targets` is one expression for a single row of outputs, or one an entry, row by row.

    `conditions` are those of `require_defined`. `remark` tells the reader, after the answer, if
    the network was built for another box. If the network takes any length and one was asked about,
    `general` is the question for all lengths up to that one, where the targets allow it.
    """

    network: Transformer | OrdinaryTransformer
    targets: tuple[Expression, ...]
    domain: Domain
    conditions: tuple[str, ...]
    remark: str
    general: "Question | None" = None

    def at_length(self, tokens: int) -> "Question":
        """What a question about any length says of this one."""
        assert isinstance(self.network, Transformer)
        box, rows = self.domain.at_length(tokens), self.targets[:: self.domain.shape[1]]
        targets = [parse(f, box) for f in rows]
        each = tuple(f for f in targets for _ in range(tokens if len(rows) > 1 else 1))
        return replace(self, network=self.network.at_length(tokens), targets=each, domain=box)

    @property
    def dimension(self) -> int:
        return len(self.domain.box)

    @cached_property
    def entries(self) -> list[Expression]:
        """For each entry of the output, row by row, its target as a function on the unit cube."""
        plain = [f.on_cube() for f in entries(self.targets)]
        return plain * self.network.output_tokens if len(plain) == 1 else plain

    def matrix(self, point: Point) -> tuple[Point, ...]:
        """The network's input that a point of the cube stands for."""
        raw, n = self.domain.from_cube(point), self.network.tokens
        return tuple(raw[start : start + n] for start in range(0, len(raw), n))


def read_question(
    network: Any, target: Any, *, variables: Any, shape: Any, domain: Any, max_tokens: Any = None
) -> Question:
    """Check the arguments of `certify_network` against the network."""
    if not isinstance(network, Transformer | OrdinaryTransformer):
        raise InputError(
            "only a standard or an ordinary Transformer can be certified on a box. "
            "Give one, such as `approximate` or `from_torch` returns."
        )
    if isinstance(network, Transformer) and network.any_length:
        return _of_any_length(network, target, variables, shape, domain, max_tokens)
    read_max_tokens(max_tokens, any_length=False)
    d, n, rows = network.inputs, network.tokens, network.outputs
    if shape is not None and (features_at_any_length(shape) or parse_shape(shape) != (d, n)):
        raise InputError(f"the network takes the shape {d}x{n}, not {shape}. Leave out --shape.")
    box = _bound_by_name(
        read_domain(shape=(d, n), variables=variables, domain=domain), network.columns
    )
    remark, sources = _remark(network, box), listed(target)
    try:
        targets = [parse(source, box) for source in sources]
    except InputError as error:
        raise type(error)(f"{error}{remark}") from None
    if network.output_tokens < n and any("t" in f.steps[-1].tokens for f in targets):
        raise InputError(
            "the network reads out one token for all, so the target has no token t of its own. "
            "Name the token, as in x12, or use a reduction, as in mean(x1_k)."
        )
    n = network.output_tokens
    if len(targets) == rows > 1 and any(f.has_tokens for f in targets):
        targets = [f for f in targets for _ in range(n)]
    if not targets or (len(targets) != rows * n and (len(targets), rows) != (1, 1)):
        needed = f"{rows * n}, row by row" if rows > 1 else f"one, or {n}" if n > 1 else "one"
        raise InputError(
            f"got {len(sources)} expressions for an output of shape {rows}x{n}. Give {needed}; "
            "on the command line, put each in quotes."
        )
    return Question(network, tuple(targets), box, require_defined(*targets), remark)


def _of_any_length(
    network: Transformer, target: Any, variables: Any, shape: Any, domain: Any, max_tokens: Any
) -> Question:
    """The question about every length, unless `shape` names one."""
    every = f"{network.inputs}xn"
    box = read_domain(
        shape=every if shape is None else shape,
        variables=variables,
        domain=domain,
        max_tokens=max_tokens,
    )
    if box.shape[0] != network.inputs:
        raise InputError(f"the network takes the shape {every}, not {shape}. Leave out --shape.")
    if box.any_length:
        targets = parse_rows(listed(target), box, [network.outputs])
        box = targets[0].domain
        question = Question(network, targets, box, require_defined(*targets), "")
        tokens = box.max_tokens
    else:
        tokens = box.shape[1]
        fixed = network.at_length(tokens)
        question = read_question(fixed, target, variables=variables, shape=shape, domain=domain)
        with suppress(InputError):
            general = _of_any_length(network, target, variables, None, domain, tokens)
            question = replace(question, general=general)
    if not network.domain or not network.claimed_error:
        return question
    built = Domain.stated_by(network)
    same = built.at_length(box.shape[1]).box == box.box
    if built.max_tokens and tokens != built.max_tokens:
        same &= not box.any_length and box.shape[1] < built.max_tokens
    remark = f" The file says that it was built for {built}: see --var, --domain and --max-tokens."
    return replace(question, remark="" if same else remark)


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


def _remark(network: Transformer | OrdinaryTransformer, asked: Domain) -> str:
    if not network.domain or not network.claimed_error or not network.claimed_error.target:
        return ""
    built = Domain.stated_by(network)
    if built.box == asked.box and (asked.names or not built.names):
        return ""
    text = "".join(c if c.isprintable() else "?" for c in str(built))
    return f" The file says that it was built for {text}: see --var and --domain."
