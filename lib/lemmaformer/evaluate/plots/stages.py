"""What `draw` shows: the input and each layer's result, with the names of the coordinates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from lemmaformer.errors import InputError, LimitError
from lemmaformer.evaluate.digits import MAX_BITS
from lemmaformer.evaluate.numbers import Balls
from lemmaformer.evaluate.passes import Rows, Step, read_input, trace
from lemmaformer.network.layers import Embedding, Network, layers_of
from lemmaformer.network.sizes import measure

MAX_TOKENS, MAX_LAYERS, MAX_WEIGHTS = 8, 32, 200_000

Names: TypeAlias = Sequence[str] | Mapping[int, str]
"""A name for every coordinate, or for a few, by their index. Then only those are shown."""


@dataclass(frozen=True)
class Snapshot:
    """The tokens after `step`, or the input if that is None. `names` holds the rows to show."""

    number: int
    step: Step | None
    values: Rows
    names: dict[int, str]


def stages(
    parts: Sequence[Network], X: Any, names: Mapping[int, Names], digits: int
) -> list[Snapshot]:
    """Run networks one after another, in balls that are narrow enough for `digits` digits."""
    _require_small(parts)
    bits = 256
    while True:
        with (balls := Balls(bits)).active():
            start = rows = read_input(parts[0], X, balls)
        if len(rows[0]) > MAX_TOKENS:
            raise LimitError(f"{len(rows[0])} tokens are past the {MAX_TOKENS} that can be drawn.")
        steps: list[Step] = []
        for part in parts:
            steps += trace(part, rows, balls)
            rows = steps[-1].output
        if all(ball.is_finite() and ball.rad() < 0.1 ** (digits + 12) for ball in _balls(steps)):
            break
        if (bits := 2 * bits) > MAX_BITS:
            raise LimitError(f"the network needs more than the limit of {MAX_BITS:,} bits here.")
    streams = [start, *(step.output for step in steps)]
    named = _names([len(stream) for stream in streams], names)
    found = map(Snapshot, range(len(streams)), [None, *steps], streams, named)
    return [stage for stage in found if not _does_nothing(stage)]


def _require_small(parts: Sequence[Network]) -> None:
    if not parts:
        raise InputError("`draw` was given an empty list. Give it a network, or some layers.")
    for part in parts:
        if not isinstance(part, Network):
            raise InputError(
                f"`draw` takes a standard Transformer or its layers, not {type(part).__name__}."
            )
    layers = sum(len(layers_of(part)) for part in parts)
    weights = sum(measure(part).nonzero_parameters for part in parts)
    for count, limit, what in ((layers, MAX_LAYERS, "layers"), (weights, MAX_WEIGHTS, "weights")):
        if count > limit:
            raise LimitError(
                f"{count:,} {what} are past the {limit:,} that can be drawn. "
                "Draw a smaller case, or a list of a few of the network's layers."
            )


def _balls(steps: Sequence[Step]) -> Iterator[Any]:
    for step in steps:
        for rows in (step.output, *step.hidden, *step.attention):
            for row in rows:
                yield from row


def _names(dimensions: Sequence[int], given: Mapping[int, Names]) -> list[dict[int, str]]:
    """Name the rows of each stage. Names carry on for as long as the dimension stays."""
    count = len(dimensions)
    for number in given:
        if number not in range(-count, count):
            raise InputError(f"`names` has the stage {number!r}, but those are 0 to {count - 1}.")
    given = {number % count: names for number, names in given.items()}
    found: list[dict[int, str]] = []
    for number, dimension in enumerate(dimensions):
        names = given.get(number)
        if names is None:
            carried = number and dimensions[number - 1] == dimension
            found.append(found[-1] if carried else dict.fromkeys(range(dimension), ""))
        elif isinstance(names, Mapping) and names and set(names) <= set(range(dimension)):
            found.append(dict(names))
        elif not isinstance(names, Mapping) and len(names) == dimension:
            found.append(dict(enumerate(names)))
        else:
            raise InputError(
                f"stage {number} has {dimension} coordinates, which {names!r:.80} does not fit. "
                f"The stages have the dimensions {list(dimensions)}."
            )
    return found


def _does_nothing(stage: Snapshot) -> bool:
    layer = stage.step and stage.step.layer
    return isinstance(layer, Embedding) and layer == Embedding.identity(*layer.B.shape)
