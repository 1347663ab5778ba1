"""What each of PyTorch's basic operations (those of ATen) does to tags.

A rule gets the reader, and then the operation's arguments with arrays for tensors.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lemmaformer.errors import InputError
from lemmaformer.exchange.importing import heads
from lemmaformer.exchange.importing.flow import Fragment
from lemmaformer.exchange.importing.tags import Array, TagRun, varies
from lemmaformer.network import Activation

MOVES = {"clone", "index", "index_select", "gather", "flip", "roll", "repeat"}
"""These copy entries, as views do, and so are simply done to the tags."""

_LOWEST = float(np.finfo(np.float32).min)


def _array(x: Any) -> Array:
    return x if isinstance(x, np.ndarray) else np.array(x, np.float64)


def _add(r: TagRun, a: Any, b: Any, alpha: Any = 1) -> Array:
    a, b = _array(a), _array(b) if alpha == 1 else _mul(r, b, alpha)
    for x, mask in (a, b), (b, a):
        if heads.holds(r, x, "logits"):
            return _masked(r, x, mask != 0, mask)
    return r.plus(a, b)


def _mul(r: TagRun, a: Any, b: Any) -> Array:
    a, b = _array(a), _array(b)
    for x, factor in (a, b), (b, a):
        if heads.holds(r, x, "logits"):
            return heads.scaled(r, x, factor)
    return r.times(a, b) if varies(a) or varies(b) else a * b


def _div(r: TagRun, a: Any, b: Any, rounding_mode: str | None = None) -> Array:
    if rounding_mode:
        raise InputError("it rounds a quotient.")
    a, b = _array(a), _array(b)
    return heads.scaled(r, a, b, -1) if heads.holds(r, a, "logits") else r.over(a, b)


def _matmul(r: TagRun, A: Array, B: Array) -> Array:
    if varies(A) and varies(B):
        return heads.matmul(r, A, B)
    return r.matmul(A, B) if varies(A) or varies(B) else A @ B


def _addmm(r: TagRun, C: Array, A: Array, B: Array, beta: Any = 1, alpha: Any = 1) -> Array:
    product = _matmul(r, A, B) if alpha == 1 else _mul(r, _matmul(r, A, B), alpha)
    return _add(r, product, C, beta) if beta else product


def _masked(r: TagRun, x: Array, hidden: Array, fill: Any) -> Array:
    """Past float32's lowest number, logits have overflowed. So that is as good as −∞."""
    if varies(fill := _array(fill)) or not heads.holds(r, x, "logits"):
        raise InputError("only the logits of attention can be masked, and only by a constant.")
    return heads.masked(r, x, hidden != 0, np.where(fill <= _LOWEST, -np.inf, fill))


def _where(r: TagRun, condition: Array, a: Array, b: Array) -> Array:
    return _masked(r, a, condition == 0, b) if varies(a) else _masked(r, b, condition, a)


def _attention(
    r: TagRun,
    queries: Array,
    keys: Array,
    values: Array,
    dropout_p: float = 0,
    is_causal: bool = False,
    attn_mask: Any = None,
    scale: float | None = None,
) -> Array:
    if dropout_p or not all(map(varies, (queries, keys, values))):
        raise InputError("it has dropout, or constant queries, keys or values.")
    keys, values = (x.repeat(queries.shape[1] // x.shape[1], 1) for x in (keys, values))
    scale = 1 / math.sqrt(queries.shape[-1]) if scale is None else scale
    logits = _mul(r, _matmul(r, queries, keys.mT), scale)
    if is_causal:
        logits = _masked(r, logits, 1 - np.tri(r.tokens), -np.inf)
    if attn_mask is not None:
        logits = _add(r, logits, attn_mask)
    return _matmul(r, heads.softmax(r, logits, -1), values)


def _reduction(mean: bool) -> Callable[..., Array]:
    def rule(r: TagRun, x: Array, dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
        axes = dim or [*range(x.ndim)]
        result = r.summed(x, axes, mean=mean)
        return result if keepdim else result.squeeze(tuple(axes))

    return rule


_mean, _sum = _reduction(True), _reduction(False)


def _variance(
    r: TagRun, x: Array, dim: Any = None, correction: Any = None, keepdim: bool = False
) -> Array:
    if correction != 0:
        raise InputError("a norm's variance divides by the number of entries: `unbiased=False`.")
    return _mean(r, r.power(_add(r, x, _mean(r, x, dim, True), -1), 2), dim, keepdim)


def _variance_and_mean(r: TagRun, x: Array, dim: Any = None, **options: Any) -> tuple[Array, Array]:
    return _variance(r, x, dim, **options), _mean(r, x, dim, options.get("keepdim", False))


def _layer_norm(r: TagRun, x: Array, shape: Any, gain: Any, bias: Any, eps: float) -> Array:
    x = r.normalized(x, math.prod(shape), eps, centred=True)
    return _add(r, _mul(r, x, 1 if gain is None else gain), 0 if bias is None else bias)


def _batch_norm(r: TagRun, x: Array, gain: Any, bias: Any, *rest: Any) -> Array:
    mean, variance, training, _, eps = rest
    if training:
        raise InputError("it takes its statistics from the batch, so it mixes the inputs.")
    columns = [1 if gain is None else gain, 0 if bias is None else bias, mean, variance]
    if any(varies(column) for column in map(_array, columns)):
        raise InputError("its weights depend on the input.")
    return r.batch_normalized(x, eps, *map(_array, columns))


def _power(r: TagRun, x: Any, exponent: Any) -> Array:
    if varies(exponent := _array(exponent)) or np.ptp(exponent):
        raise InputError("its exponent is not one number.")
    return r.power(x, exponent.flat[0])


def _gelu(r: TagRun, x: Array, approximate: str = "none") -> Array:
    return r.each(Activation("gelu" if approximate == "none" else "gelu_tanh"), x)


def _copy(r: TagRun, x: Array, source: Any, non_blocking: bool = False) -> Array:
    return source if varies(source := _array(source)) else r.filled(x, source)


OPERATIONS: dict[str, Callable[..., Any]] = {
    "add": _add,
    "sub": lambda r, a, b, alpha=1: _add(r, a, b, -alpha),
    "rsub": lambda r, a, b, alpha=1: _add(r, b, a, -alpha),
    "neg": lambda r, x: _mul(r, x, -1),
    "mul": _mul,
    "div": _div,
    "mm": _matmul,
    "bmm": _matmul,
    "mv": lambda r, A, v: _matmul(r, A, v[:, None])[:, 0],
    "addmm": _addmm,
    "baddbmm": _addmm,
    "sum": _sum,
    "mean": _mean,
    "cat": lambda r, parts, dim=0: r.joined([part for part in parts if part.size], dim),
    "stack": lambda r, parts, dim=0: r.joined([np.expand_dims(p, dim) for p in parts], dim),
    "_to_copy": lambda r, x, **options: x,
    "copy": _copy,
    "fill": _copy,
    "zero": lambda r, x: _copy(r, x, 0),
    "relu": lambda r, x: r.each(Activation("relu"), x),
    "gelu": _gelu,
    "native_layer_norm": _layer_norm,
    "native_batch_norm": _batch_norm,
    # Attention.
    "masked_fill": _masked,
    "where": _where,
    "_softmax": lambda r, x, dim, half_to_float: heads.softmax(r, x, dim),
    "_safe_softmax": lambda r, x, dim, dtype=None: heads.softmax(r, x, dim),
    "_scaled_dot_product_flash_attention_for_cpu": _attention,
    # The steps of a norm or a GELU that is written by hand.
    "pow": _power,
    "sqrt": lambda r, x: r.power(x, 1 / 2),
    "rsqrt": lambda r, x: r.power(x, -1 / 2),
    "reciprocal": lambda r, x: r.power(x, -1),
    "var": _variance,
    "var_mean": _variance_and_mean,
    "tanh": lambda r, x: r.each(Fragment("tanh", r.origin), x),
    "erf": lambda r, x: r.each(Fragment("erf", r.origin), x),
}
