"""What a weight file says of where a formula's parts are. A checker believes none of it.

Hidden neurons are numbered from 0 through the whole network, layer by layer. The rows of the
attention heads' V are numbered with them, in their turn.
"""

from dataclasses import asdict, dataclass, fields
from fractions import Fraction
from typing import Any

from lemmaformer.checker.rewriting.identities import Strategy
from lemmaformer.checker.rewriting.spans import EFFORTS
from lemmaformer.errors import InputError
from lemmaformer.network.scalars import exact_text, rational
from lemmaformer.network.storage import Keys

VERSION = 1
MAX_BITS = 2_048


@dataclass(frozen=True)
class Place:
    """The neurons that hold one part. `holds` names the part, for a reader.

    A maximum has one of the `neurons`, and so has a head. A square has one list of `folds`, two
    neurons a layer. A curve is `constant` plus its neurons and then its squares, times `weights`,
    and it is said to be within `error` of its function.
    """

    holds: str
    neurons: tuple[int, ...] = ()
    folds: tuple[tuple[int, ...], ...] = ()
    weights: tuple[Fraction, ...] = ()
    constant: Fraction = Fraction(0)
    error: Fraction = Fraction(0)


@dataclass(frozen=True)
class Witness:
    """How to lower the formula, and a place for each part of the graph that results."""

    strategy: Strategy
    effort: int
    bits: int
    places: tuple[Place, ...]

    def to_document(self) -> dict[str, Any]:
        """The witness as JSON data."""
        return {
            "version": VERSION,
            "strategy": asdict(self.strategy),
            "effort": self.effort,
            "bits": self.bits,
            "parts": [_write_place(place) for place in self.places],
        }


def read_witness(document: Any) -> Witness:
    """Read JSON data. Raises `InputError` if it is no witness."""
    keys = Keys(document)
    keys.check_version(VERSION)
    effort, bits = keys.take("effort", int), keys.take("bits", int)
    if effort not in range(len(EFFORTS)) or not 0 < bits <= MAX_BITS:
        raise InputError(f'"effort" ({effort}) or "bits" ({bits}) is out of range.')
    choices = keys.take("strategy", dict)
    if {k: type(v) for k, v in choices.items()} != {f.name: f.type for f in fields(Strategy)}:
        raise InputError(f'"strategy" must be like {asdict(Strategy())}.')
    places = keys.parts("parts", "part", _read_place)
    return Witness(Strategy(**choices), effort, bits, tuple(places))


def _write_place(place: Place) -> dict[str, Any]:
    document = {
        "holds": place.holds,
        "neurons": list(place.neurons),
        "folds": [list(neurons) for neurons in place.folds],
        "weights": [exact_text(weight) for weight in place.weights],
        "constant": place.constant and exact_text(place.constant),
        "error": place.error and exact_text(place.error),
    }
    return {key: value for key, value in document.items() if value}


def _read_place(keys: Keys) -> Place:
    return Place(
        keys.take("holds", str),
        _neurons(keys.take("neurons", list, optional=True) or []),
        tuple(map(_neurons, keys.take("folds", list, optional=True) or ())),
        tuple(map(rational, keys.texts("weights", optional=True) or ())),
        rational(keys.take("constant", str, optional=True) or 0),
        rational(keys.take("error", str, optional=True) or 0),
    )


def _neurons(items: Any) -> tuple[int, ...]:
    if type(items) is not list or any(type(item) is not int for item in items):
        raise InputError(f"{items!r:.40} is not a list of the numbers of neurons.")
    return tuple(items)
