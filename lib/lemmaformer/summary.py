"""All that can be read from a network's weights without running it, as JSON data."""

from dataclasses import asdict
from decimal import Decimal
from fractions import Fraction
from typing import Any

from lemmaformer.capacity.measured import capacity_from
from lemmaformer.errors import InputError
from lemmaformer.lipschitz.context_bounds import constants, has_constants
from lemmaformer.network import OrdinaryTransformer, Transformer, measure, rational
from lemmaformer.network.arguments import positive
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.ordinary import in_words
from lemmaformer.network.scalars import exact_text
from lemmaformer.network.shape import DEFAULT_MAX_TOKENS
from lemmaformer.network.storage import FORMATS, as_json


def describe(network: Any, *, resolution: Any = "0.01") -> dict[str, Any]:
    """Return a network's sizes, weight bounds, parameter counts and capacity, as JSON data.

    Counts are integers. A weight bound is an exact rational in a string, as in a weight file.
    A capacity bound, which may be far past floating point, is a decimal in a string. The entropy
    is that of a cover of radius `resolution`.
    """
    resolution = positive("the resolution", resolution)
    if isinstance(network, Transformer):
        measured = _standard(network, resolution)
    elif isinstance(network, LipschitzTransformer):
        measured = _lipschitz(network)
    elif isinstance(network, OrdinaryTransformer):
        measured = _ordinary(network)
    else:
        raise InputError(
            f"cannot describe a {type(network).__name__}: give a whole network, such as "
            "`load(path)` returns. For a bare layer, use `measure`."
        )
    claim = network.claimed_error
    return {
        "format": FORMATS[type(network)],
        **measured,
        "domain": network.domain and [list(map(_text, side)) for side in network.domain],
        "claimed_error": claim and {**as_json(claim), "points": len(claim.points)},
    }


def _standard(network: Transformer, resolution: Fraction) -> dict[str, Any]:
    sizes = measure(network)
    bounds = {"embedding": sizes.B_EB, "feedforward": sizes.B_FF, "attention": sizes.B_SA}
    counts = {"embedding": sizes.M_EB, "feedforward": sizes.M_FF, "attention": sizes.M_SA}
    lengths: dict[str, Any] = {"tokens": network.tokens}
    if network.any_length:
        longest = network.at_length(network.max_tokens or DEFAULT_MAX_TOKENS)
        capacity = capacity_from(longest, measure(longest), resolution)
        lengths = {"tokens": "any", "max_tokens": network.max_tokens}
        lengths["capacity_tokens"] = longest.tokens
    else:
        capacity = capacity_from(network, sizes, resolution)
    return {
        **lengths,
        "size_tuple": [list(pair) for pair in sizes.size_tuple],
        "dimension_vector": list(sizes.dimension_vector),
        "weight_bound": _text(sizes.weight_bound),
        "weight_bounds": {kind: _text(bound) for kind, bound in bounds.items()},
        "dense_parameters": sizes.parameters,
        "parameter_counts": counts,
        "nonzero_parameters": sizes.nonzero_parameters,
        "capacity": {name: _text(value) for name, value in asdict(capacity).items()},
        "columns": None if network.columns is None else list(network.columns),
    }


def _ordinary(network: OrdinaryTransformer) -> dict[str, Any]:
    sizes = measure(network)
    return {
        "tokens": network.tokens,
        "inputs": network.inputs,
        "output_shape": [network.outputs, network.output_tokens],
        "layers": list(map(in_words, network.stages)),
        "weight_bound": _text(sizes.weight_bound),
        "dense_parameters": sizes.parameters,
        "nonzero_parameters": sizes.nonzero_parameters,
        "columns": None if network.columns is None else list(network.columns),
    }


def _lipschitz(network: LipschitzTransformer) -> dict[str, Any]:
    sizes = {key: as_json(value) for key, value in asdict(measure(network)).items()}
    bounds = asdict(constants(network)) if has_constants(network) else {}
    return {**sizes, "lipschitz": {name: _text(value) for name, value in bounds.items()} or None}


def _text(number: Decimal | Fraction) -> str:
    if not isinstance(number, Decimal):
        return exact_text(rational(number))
    if number.is_infinite():
        return "inf"
    digits, _, power = f"{number:.4e}".partition("e")
    if abs(int(power)) < 6:
        return f"{float(number):g}"
    return f"{digits.rstrip('0').rstrip('.')}e{power}"
