"""The Lipschitz Transformers of Furuya, Murari & Schönlieb: the architecture and its builders."""

from collections.abc import Iterable, Sequence
from typing import Any

from lemmaformer.evaluate import passes
from lemmaformer.evaluate.digits import predict
from lemmaformer.evaluate.numbers import Numbers
from lemmaformer.lipschitz.approximation import approximate
from lemmaformer.lipschitz.context_bounds import constants
from lemmaformer.lipschitz.interpolation import interpolate
from lemmaformer.lipschitz.lattice import maximum, minimum, side_by_side
from lemmaformer.lipschitz.transport import wasserstein
from lemmaformer.network.lipschitz.anchors import read_anchors
from lemmaformer.network.lipschitz.layers import InContextAttention, Mlp
from lemmaformer.network.lipschitz.transformer import LipschitzTransformer
from lemmaformer.network.sizes import measure

__all__ = [
    "InContextAttention",
    "LipschitzTransformer",
    "Mlp",
    "apply",
    "approximate",
    "constants",
    "forward",
    "interpolate",
    "maximum",
    "measure",
    "minimum",
    "predict",
    "read_anchors",
    "side_by_side",
    "wasserstein",
]


def forward(
    network: LipschitzTransformer,
    context: Iterable[Sequence[Any]],
    query: Sequence[Any],
    numbers: Numbers = passes.EXACT,
) -> list[Any]:
    """Return a network's outputs for a context, which is a list of tokens, and a query."""
    return passes.forward(network, (context, query), numbers)


def apply(
    layer: Mlp | InContextAttention,
    x: Sequence[Any],
    numbers: Numbers = passes.EXACT,
    *,
    context: Iterable[Sequence[Any]] = (),
) -> list[Any]:
    """Run a bare layer on one token. Attention needs the `context`.

    >>> from lemmaformer.network import Matrix
    >>> apply(Mlp(Matrix.from_rows([[1, -1]]), Matrix((1, 1)), tau=1), [5, 2])
    [Fraction(2, 1), Fraction(5, 1)]
    """
    return passes.forward(layer, (context, x), numbers)
