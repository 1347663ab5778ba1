"""The proof that comes before every export."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lemmaformer.checker.rounding import Format, Judge, Rounding, RoundingBound
from lemmaformer.checker.rounding.outwards import nearest
from lemmaformer.errors import InputError
from lemmaformer.exchange.tensors import METADATA_KEY, round_network

GUARANTEE_KEY = f"{METADATA_KEY}.guarantee"
"""Not a part of the plan, which a module keeps while it is fine-tuned."""

_PROBES, _PROBED_LOGITS = 64, 2**18


def judged(
    network: Any,
    bound_in: Callable[[Format], RoundingBound],
    dtype: str,
    *,
    eps: Any,
    force: bool,
    progress: Callable[[int, int], None] | None,
) -> Rounding:
    """Return what is proved in `dtype`. Refuse if that is too little, unless `force`."""
    rounding = Judge(network, bound_in, lambda: _spread(network), eps, progress)(dtype)
    if not (rounding or rounding.excused or force):
        raise InputError(f"nothing was exported. {rounding} --force exports it with no claim.")
    return rounding


def guarantee_of(rounding: Rounding) -> dict[str, str]:
    """Return what a file's metadata may claim."""
    return {GUARANTEE_KEY: str(rounding)} if rounding else {}


def _spread(network: Any) -> float:
    """How far apart some outputs are. Missing the extremes only makes the limit stricter.

    Where all are the same, their size stands in.
    """
    tensors = round_network(network, "float64")
    d, n = tensors.plan["inputs"], tensors.plan.get("tokens") or 2
    sides = getattr(network, "domain", None) or [(0, 1)] * (d * n)
    with np.errstate(all="ignore"):
        low, high = nearest(x for side in sides for x in side).reshape(d, -1, 2).transpose(2, 0, 1)
        count = max(min(_PROBES, _PROBED_LOGITS // n**2), 2)
        shares = np.random.default_rng(0).random((count, d, n))
        shares[0], shares[1] = 0, 1
        Y = tensors.run(low * (1 - shares) + high * shares)
        return float(np.ptp(Y, axis=(0, 2)).max() or abs(Y).max() or 1)
