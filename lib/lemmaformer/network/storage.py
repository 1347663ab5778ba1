"""Weight files of every architecture, as docs/weight-files.md defines them."""

import json
from collections.abc import Callable, Sequence
from fractions import Fraction
from os import PathLike
from typing import Any

from lemmaformer.errors import InputError, LimitError, at
from lemmaformer.files import read_json, replacing
from lemmaformer.network.arguments import one_of
from lemmaformer.network.layers import (
    Affine,
    Attention,
    ClaimedError,
    Embedding,
    FeedForward,
    Head,
    Transformer,
    TransformerBase,
    takes_any_length,
)
from lemmaformer.network.lipschitz.layers import InContextAttention, Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.matrix import Matrix
from lemmaformer.network.ordinary import (
    Activation,
    Norm,
    OrdinaryLayer,
    OrdinaryTransformer,
    Readout,
    Residual,
    SelfAttention,
)
from lemmaformer.network.scalars import exact_text, rational

FORMATS = {
    Transformer: "lemmaformer-transformer",
    LipschitzTransformer: "lemmaformer-lipschitz",
    OrdinaryTransformer: "lemmaformer-ordinary",
}
VERSION, ANY_LENGTH_VERSION = 1, 2
"""A file has the oldest version that can hold it, so that older releases open all they can."""
MAX_SIDE = 20_000_000
MAX_NESTING = 50

_TYPES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    bool: "true or false",
}


def load(path: str | PathLike[str]) -> Any:
    """Read a weight file. The result is a standard, a Lipschitz or an ordinary Transformer."""
    with at(f"cannot read the weight file {path}"):
        return from_document(read_json(path, "Copy it again, or build it again."))


def save(network: Any, path: str | PathLike[str]) -> None:
    """Write a network of any architecture. A failure leaves an existing file as it was."""
    text = json.dumps(to_document(network), separators=(",", ":"))
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def to_document(network: Any) -> dict[str, Any]:
    """Return a network as JSON data."""
    if type(network) not in FORMATS:
        raise InputError(
            f"cannot save a {type(network).__name__}: a weight file holds a whole Transformer. "
            "For a bare layer, save `compose(Embedding.identity(d, n), layer)`."
        )
    if isinstance(network, TransformerBase):
        before, parts = ["tokens", "columns"], ["embedding", "layers"]
    else:
        before, parts = [], ["lift", "layers", "readout"]
    document = {
        "format": FORMATS[type(network)],
        "version": VERSION,
        **{key: as_json(getattr(network, key)) for key in before},
        "domain": network.domain and _write_rows(network.domain),
        "claimed_error": as_json(network.claimed_error),
        "meta": dict(network.meta),
        **{key: as_json(getattr(network, key)) for key in parts},
        "witness": getattr(network, "witness", None),
    }
    if takes_any_length(network):
        document |= {"version": ANY_LENGTH_VERSION, "tokens": "any"}
        document["max_tokens"] = network.max_tokens
    if isinstance(network, OrdinaryTransformer):
        document["layers"] = _with_kinds(network.layers)
    return {key: value for key, value in document.items() if value is not None}


def as_json(part: Any) -> Any:
    """Return a part of a network as JSON data. A layer's keys are the names of its fields."""
    match part:
        case None | str() | int():
            return part
        case Fraction() | float():
            return exact_text(rational(part))
        case list() | tuple():
            return [as_json(item) for item in part]
        case Matrix():
            return _write_matrix(part)
        case ClaimedError(target, norm, eps, basis, points):
            claim = {"target": list(target), "norm": norm, "eps": exact_text(rational(eps))}
            return {**claim, "basis": basis, **({"points": _write_rows(points)} if points else {})}
    fields = {key: as_json(value) for key, value in vars(part).items() if key != "dimension"}
    return (
        fields if isinstance(part, Affine | Embedding | Head) else {"kind": kind_of(part), **fields}
    )


def _with_kinds(layers: Sequence[OrdinaryLayer]) -> list[dict[str, Any]]:
    """Among an ordinary Transformer's layers, affine maps and embeddings say what they are too."""
    return [
        {"kind": layer.kind, **{key: _with_kinds(side) for key, side in vars(layer).items()}}
        if isinstance(layer, Residual)
        else {"kind": layer.kind, **as_json(layer)}
        for layer in layers
    ]


def kind_of(layer: Any) -> str:
    """Return a layer's kind in a file, where the format tells the two attentions apart."""
    return "attention" if isinstance(layer, InContextAttention) else layer.kind


def _write_rows(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[exact_text(rational(value)) for value in row] for row in rows]


def _write_matrix(matrix: Matrix) -> dict[str, Any]:
    texts: dict[int, str] = {}
    entries = []
    for (i, j), weight in sorted(matrix.entries.items()):
        if id(weight) not in texts:
            if not isinstance(weight, Fraction):
                raise InputError(f"the weight {weight} is symbolic, and a file holds rationals.")
            texts[id(weight)] = exact_text(weight)
        entries.append((i, j, texts[id(weight)]))
    return {"shape": matrix.shape, "entries": entries}


class Keys:
    """A JSON object, read key by key."""

    def __init__(self, document: Any) -> None:
        if not isinstance(document, dict):
            raise InputError(f"expected a JSON object, not {document!r:.40}.")
        self.unread = dict(document)

    def take(self, key: str, kind: type, *, optional: bool = False) -> Any:
        """Return the value under a key, which must be of the JSON type `kind`."""
        if optional and self.unread.get(key) is None:
            return self.unread.pop(key, None)
        if key not in self.unread:
            raise InputError(f'the key "{key}" is missing.')
        if type(self.unread[key]) is not kind:
            raise InputError(f'"{key}" must be {_TYPES[kind]}.')
        return self.unread.pop(key)

    def choice(self, key: str, *known: str) -> Any:
        """Read one of these strings."""
        one_of(f'"{key}"', value := self.take(key, str), *known)
        return value

    def part(self, key: str, read: Callable[["Keys"], Any], *, optional: bool = False) -> Any:
        """Read the object under a key."""
        document = self.take(key, dict, optional=optional)
        with at(key):
            return None if document is None else _whole(document, read)

    def parts(self, key: str, noun: str, read: Callable[["Keys"], Any]) -> list[Any]:
        """Read each object of the list under a key."""
        parts = []
        for index, document in enumerate(self.take(key, list)):
            with at(f"{noun} {index}"):
                parts.append(_whole(document, read))
        return parts

    def texts(self, key: str, *, optional: bool = False) -> Any:
        """Read a list of strings."""
        texts = self.take(key, list, optional=optional)
        if not all(isinstance(text, str) for text in texts or ()):
            raise InputError(f'"{key}" must be a list of strings.')
        return None if texts is None else tuple(texts)

    def rows(self, key: str) -> Any:
        """Read an optional list of lists of rationals."""
        rows = self.take(key, list, optional=True)
        with at(key):
            if not all(isinstance(row, list) for row in rows or ()):
                raise InputError("expected lists of numbers.")
            return None if rows is None else tuple(tuple(map(rational, row)) for row in rows)

    def check_version(self, newest: int) -> int:
        """Return the version. Refuse a document that a later release wrote."""
        version: int = self.take("version", int)
        if version > newest:
            raise InputError(
                f"it has format version {version}, newer than the version {newest} that this "
                "release reads. Upgrade lemmaformer."
            )
        if version < 1:
            raise InputError(f"there is no format version {version}.")
        return version


def _whole(document: Any, read: Callable[[Keys], Any]) -> Any:
    """Read an object, and refuse a key that is left over: it might change what is computed."""
    keys = Keys(document)
    part = read(keys)
    for key in keys.unread:
        raise InputError(
            f"the key {json.dumps(key):.60} is not part of the format, so it cannot be honoured. "
            'Remove it, or move a mere note into the file\'s "meta".'
        )
    return part


def from_document(document: Any) -> Any:
    """Read a network from JSON data."""
    return _whole(document, _network)


def _network(keys: Keys) -> Transformer | LipschitzTransformer | OrdinaryTransformer:
    format = keys.choice("format", *FORMATS.values())
    version = keys.check_version(ANY_LENGTH_VERSION if format == FORMATS[Transformer] else VERSION)
    meta = keys.unread.pop("meta", None)
    stated = {
        "domain": keys.rows("domain"),
        "claimed_error": keys.part("claimed_error", _claim, optional=True),
        "meta": meta if isinstance(meta, dict) else {} if meta is None else {"meta": meta},
    }
    if any(len(side) != 2 for side in stated["domain"] or ()):
        raise InputError('"domain" must hold one pair of bounds for each coordinate.')
    if format == FORMATS[LipschitzTransformer]:
        lift, readout = keys.part("lift", _affine), keys.part("readout", _affine)
        layers = keys.parts("layers", "layer", _lipschitz_layer)
        return LipschitzTransformer(lift, layers, readout, **stated)

    if version >= ANY_LENGTH_VERSION and keys.unread.get("tokens") == "any":
        del keys.unread["tokens"]
        stated |= {"any_length": True, "max_tokens": keys.take("max_tokens", int, optional=True)}
    tokens = None if "any_length" in stated else keys.take("tokens", int)
    embedding = keys.part("embedding", lambda keys: Embedding(*_matrices(keys, "WB")))
    if tokens not in (None, embedding.B.shape[1]):
        raise InputError(f'B has {embedding.B.shape[1]} columns, but "tokens" is {tokens}.')
    dimension = embedding.outputs

    def layer(keys: Keys) -> FeedForward | Attention:
        nonlocal dimension
        if keys.choice("kind", "feedforward", "attention") == "attention":
            heads = keys.parts("heads", "head", lambda keys: Head(*_matrices(keys, "OVKQ")))
            return Attention(dimension, heads)
        block = FeedForward(keys.parts("affine", "affine map", _affine))
        dimension = block.outputs
        return block

    stated["columns"] = keys.texts("columns", optional=True)
    if format == FORMATS[OrdinaryTransformer]:
        return OrdinaryTransformer(embedding, _ordinary_layers(keys, "layers"), **stated)
    stated["witness"] = keys.take("witness", dict, optional=True)
    return Transformer(embedding, keys.parts("layers", "layer", layer), **stated)


def _ordinary_layers(keys: Keys, key: str, nesting: int = 0) -> list[OrdinaryLayer]:
    if nesting > MAX_NESTING:
        raise LimitError(f"residual blocks are nested past the limit of {MAX_NESTING}.")

    def layer(keys: Keys) -> OrdinaryLayer:
        match kind := keys.take("kind", str):
            case "affine":
                return _affine(keys)
            case "embedding":
                return Embedding(*_matrices(keys, "WB"))
            case "norm":
                gain, bias = _matrices(keys, ["gain", "bias"])
                return Norm(gain, bias, keys.take("eps", str), keys.take("centred", bool))
            case "activation":
                return Activation(keys.take("function", str))
            case "self-attention":
                Q, K, V, O = (keys.part(name, _affine) for name in "QKVO")
                return SelfAttention(Q, K, V, O, keys.take("heads", int), keys.take("causal", bool))
            case "residual":
                sides = ("branch", "shortcut")
                return Residual(*(_ordinary_layers(keys, side, nesting + 1) for side in sides))
            case "readout":
                return Readout(keys.take("token", int, optional=True))
        raise InputError(f"an ordinary Transformer has no layer of the kind {kind!r:.40}.")

    return keys.parts(key, "layer", layer)


def _lipschitz_layer(keys: Keys) -> Mlp | InContextAttention:
    if keys.choice("kind", "mlp", "attention") == "attention":
        return InContextAttention(keys.part("A", _matrix), rational(keys.take("eta", str)))
    W, b = _matrices(keys, "Wb")
    return Mlp(W, b, rational(keys.take("tau", str)))


def _claim(keys: Keys) -> ClaimedError:
    basis = keys.choice("basis", "bounded", "assumed")
    target, norm, eps = keys.texts("target"), keys.take("norm", str), keys.take("eps", str)
    return ClaimedError(target, norm, rational(eps), basis, keys.rows("points") or ())


def _affine(keys: Keys) -> Affine:
    return Affine(*_matrices(keys, "Wb"))


def _matrices(keys: Keys, names: Sequence[str]) -> list[Matrix]:
    return [keys.part(name, _matrix) for name in names]


def _matrix(keys: Keys) -> Matrix:
    shape = keys.take("shape", list)
    if [type(side) for side in shape] != [int, int]:
        raise InputError('"shape" must be two whole numbers.')
    if max(shape) > MAX_SIDE:
        raise LimitError(f"a side of {max(shape):,} is past the limit of {MAX_SIDE:,}.")
    weights: dict[str, Fraction] = {}
    entries: dict[tuple[int, int], Fraction] = {}
    for entry in keys.take("entries", list):
        i, j, text = entry if type(entry) is list and len(entry) == 3 else (None,) * 3
        if type(i) is not int or type(j) is not int or type(text) is not str:
            raise InputError(
                f'the entry {entry!r:.60} is not like [row, column, "7/16"], '
                "with its weight in a string."
            )
        if (position := (i, j)) in entries:
            raise InputError(f"the position ({i}, {j}) is listed twice.")
        if (weight := weights.get(text)) is None:
            weight = weights[text] = rational(text)
        entries[position] = weight
    return Matrix((shape[0], shape[1]), entries)
