"""A PyTorch module as a network: our own by its tensors, another's by following its graph."""

import copy
import inspect
import math
import operator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from torch import fx, nn

from lemmaformer.errors import InputError, at
from lemmaformer.exchange.importing.own import Source, own_source
from lemmaformer.exchange.importing.rewriting import (
    Array,
    Heads,
    Rewriter,
    exact,
    rectified,
    require_few,
    times,
)
from lemmaformer.exchange.importing.torch_trace import Whole, is_a, refuse_masks, traced
from lemmaformer.exchange.state import from_state
from lemmaformer.exchange.torch_module import LipschitzModule, NetworkModule

_ARITHMETIC = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_RESHAPING = {"flatten", "view", "reshape", "squeeze", "contiguous"}
_ATTENTION = nn.MultiheadAttention


def source(module: Any, tokens: int | None) -> Source:
    """Read a copy of a module, in float64 and in evaluation mode."""
    if not isinstance(module, nn.Module):
        raise InputError("it is not a `torch.nn.Module`. For a file, use `import_network`.")
    for name, part in module.named_modules():
        if part._forward_hooks or part._forward_pre_hooks:
            raise InputError(f"{name or 'it'} has a forward hook. Remove that first.")
    require_few(sum(int(weight.count_nonzero()) for weight in module.parameters()))
    fine = copy.deepcopy(module).to("cpu", torch.float64).eval().requires_grad_(False)
    return _own(fine, tokens) if isinstance(fine, NetworkModule) else _foreign(fine, tokens)


def _own(module: Any, tokens: int | None) -> Source:
    def run(X: Array) -> Any:
        if isinstance(module, LipschitzModule):
            return module(X[..., :-1].mT, X[..., -1]).numpy()[..., None]
        return module(X).numpy()

    arrays = {name: tensor.numpy() for name, tensor in module.state_dict().items()}
    return own_source(from_state(arrays, module.plan), run, tokens)


def _foreign(module: Any, tokens: int | None) -> Source:
    whole = Whole(module)
    graph = traced(whole)
    orders = {part.batch_first for part in whole.modules() if isinstance(part, _ATTENTION)}
    if tokens is None and (orders or any(_name(node) == "mean" for node in graph.nodes)):
        raise InputError("its tokens interact, so say how many there are, as in `tokens=2`.")
    axes = "tbf" if orders == {False} else "btf"
    rewriter = Rewriter(_dimension(whole, graph), tokens or 1)
    result = _Follower(whole, graph, rewriter).run(_Value(rewriter.inputs, axes))
    if not isinstance(result, _Value):
        raise InputError("its `forward` must return one tensor, which depends on the input.")

    def run(X: Array) -> Any:
        # PyTorch's fused encoder layer would look for the norms that were removed.
        fused = torch.backends.mha.get_fastpath_enabled()
        torch.backends.mha.set_fastpath_enabled(False)
        try:
            Y = whole(torch.tensor(np.einsum(f"bft->{axes}", X))).numpy()
        except Exception as error:  # The user's own `forward` may raise anything.
            raise InputError(f"it does not run on {X.shape[2]} tokens ({error}).") from error
        finally:
            torch.backends.mha.set_fastpath_enabled(fused)
        return np.broadcast_to(_as_bft(Y, result.axes), (len(X), len(result.features), X.shape[2]))

    return Source(rewriter.finish(result.features), run, "float64")


def _dimension(whole: Whole, graph: Any) -> int:
    """Return the length of an input token, from the first layer that fixes it."""
    for node in graph.nodes:
        layer = whole.get_submodule(node.target) if node.op == "call_module" else None
        if isinstance(layer, nn.Linear | _ATTENTION):
            return int(getattr(layer, "in_features", None) or layer.embed_dim)
        if _name(node) == "linear" and node.args[1].op == "get_attr":
            return int(operator.attrgetter(node.args[1].target)(whole).shape[1])
    kinds = sorted({type(part).__name__ for part in whole.model.modules()})
    raise InputError(f"it has no Linear or attention layer to fix its inputs, only {kinds}.")


def _name(node: Any) -> str:
    """Return what a call is named, alike for an operator, a function and a method."""
    if node.op not in ("call_function", "call_method"):
        return ""
    name = str(getattr(node.target, "__name__", node.target))
    return {"truediv": "div", "relu_": "relu"}.get(name, name)


def _as_bft(array: Array, axes: str) -> Array:
    """Give an array the axes (batch, feature, token), as broadcasting reads it against `axes`."""
    missing = "".join(axis for axis in "bft" if axis not in axes)
    return np.einsum(f"{missing}{axes}->bft", array.reshape((1,) * (3 - array.ndim) + array.shape))


@dataclass
class _Value:
    """A tensor that depends on the input. Its `axes` are of b(atch), t(oken) and f(eature)."""

    features: Array
    axes: str


class _Follower(fx.Interpreter):
    """Runs a graph on expressions. A node that the input does not reach runs as it always does."""

    def __init__(self, whole: Whole, graph: Any, rewriter: Rewriter) -> None:
        super().__init__(whole, graph=graph)
        self.rewriter, self.extra_traceback = rewriter, False
        self.pending = set(graph.nodes)

    def run_node(self, node: Any) -> Any:
        self.pending.remove(node)
        args, kwargs = self.fetch_args_kwargs_from_env(node)
        if not node.op.startswith("call") or not _values((args, kwargs)):
            return super().run_node(node)
        if node.op == "call_module":
            layer = self.fetch_attr(node.target)
            place = f"{node.target.partition('.')[2]} ({type(layer).__name__})".strip()
        else:
            inside = [*node.meta.get("nn_module_stack", [""])][-1].partition(".")[2]
            layer, place = None, f"{_name(node)} in {inside or '`forward`'}"
        with at(place):
            try:
                if layer is None:
                    return self.function(node, _name(node), args, kwargs)
                return self.layer(node, layer, args, kwargs)
            except InputError:
                raise
            except (TypeError, ValueError, IndexError, RuntimeError) as error:
                raise InputError(f"its arguments cannot be read ({error}).") from None

    def layer(self, node: Any, layer: Any, args: Any, kwargs: Any) -> Any:
        x = _values((args, kwargs))[0]
        if is_a(layer, nn.Linear):
            return _linear(x, layer.weight, layer.bias)
        if is_a(layer, nn.ReLU):
            return _Value(rectified(x.features), x.axes)
        if is_a(layer, nn.Flatten):
            return self.reshaped(x, layer(self.blank(x)))
        if is_a(layer, _ATTENTION):
            given = inspect.signature(layer.forward).bind(*args, **kwargs).arguments
            return self.attention(node, layer, given), "the attention weights"
        remedy = " Replace it by `nn.Identity()`, and train without it." * ("Norm" in repr(layer))
        raise InputError(f"equation (1) has no such layer.{remedy}")

    def function(self, node: Any, name: str, args: Any, kwargs: Any) -> Any:
        x, *rest = args or [kwargs.get("input")]
        if name == "getitem" and isinstance(x, tuple):
            if node.users and not isinstance(x[rest[0]], _Value):
                raise InputError(f"{x[rest[0]]} are used, and equation (1) does not give them.")
            return x[rest[0]]
        if name in ("add", "sub", "mul", "div"):
            return self.arithmetic(name, *args, **kwargs)
        if name == "linear":
            return _linear(*args, **kwargs)
        if name in ("relu", "neg"):
            return _Value(rectified(x.features) if name == "relu" else -x.features, x.axes)
        if name == "dropout" and kwargs.get("training") is False:
            return _Value(x.features, x.axes)
        if name == "mean":
            return self.mean(*args, **kwargs)
        if name in _RESHAPING:
            return self.reshaped(x, getattr(self.blank(x), name)(*rest, **kwargs))
        if name in ("size", "dim"):
            return getattr(self.blank(x), name)(*rest, **kwargs)
        if name == "getattr" and rest[0] in ("shape", "ndim", "dtype", "device"):
            return getattr(self.blank(x), rest[0])
        raise InputError("equation (1) has no such operation.")

    def blank(self, x: _Value) -> Any:
        """Return a tensor of the value's shape, for a batch of one."""
        sizes = {"b": 1, "t": self.rewriter.tokens, "f": len(x.features)}
        return torch.zeros([sizes[axis] for axis in x.axes], dtype=torch.float64)

    def reshaped(self, x: _Value, result: Any) -> _Value:
        for axes in (x.axes, "bf", x.axes.removesuffix("f")):
            if self.blank(_Value(x.features, axes)).shape == result.shape:
                return _Value(x.features, axes)
        raise InputError(f"the shape {tuple(result.shape)} mixes tokens with features.")

    def arithmetic(self, name: str, left: Any, right: Any) -> _Value:
        axes = {x.axes for x in (left, right) if isinstance(x, _Value)}
        if len(axes) > 1:
            raise InputError("it combines tensors whose axes differ.")

        def features(x: Any) -> Array:
            if isinstance(x, _Value):
                return x.features
            constant = exact(x)
            if constant.ndim > len(*axes) or len(_as_bft(constant, *axes)) > 1:
                raise InputError(f"a constant of the shape {constant.shape} depends on the batch.")
            (rows,) = _as_bft(constant, *axes)
            if rows.shape[1] not in (1, self.rewriter.tokens):
                raise InputError(f"it is for {rows.shape[1]} tokens, not {self.rewriter.tokens}.")
            if (rows == rows[:, :1]).all():
                return rows[:, 0]
            return np.array([self.rewriter.constant(list(row)) for row in rows], object)

        a, b = features(left), features(right)
        if name in ("mul", "div"):
            factors = (a, b) if name == "mul" else (b,)
            if not any(isinstance(x[0], Fraction) and (name == "mul" or x.all()) for x in factors):
                raise InputError("only a constant, the same for all tokens, can scale a value.")
        return _Value(a / b if name == "div" else _ARITHMETIC[name](a, b), *axes)

    def mean(self, x: _Value, dim: int | None = None, keepdim: bool = False) -> _Value:
        if not isinstance(dim, int) or x.axes[dim] != "t":
            raise InputError("only a mean over the tokens can be imported.")
        one, none = exact(np.eye(len(x.features))), exact(np.zeros((len(x.features),) * 2))
        mean = self.attend(x, Heads(one, one, none, none, none[0], 1), skip=False)
        return _Value(mean, x.axes if keepdim else x.axes.replace("t", ""))

    def attention(self, node: Any, layer: Any, given: dict[str, Any]) -> _Value:
        refuse_masks(**{k: given.get(k) for k in ("attn_mask", "key_padding_mask", "is_causal")})
        x = given["query"]
        if given["key"] is not x or given["value"] is not x or layer.in_proj_weight is None:
            raise InputError("its query, key and value differ, so it is not self-attention.")
        if layer.bias_k is not None or layer.add_zero_attn:
            raise InputError("add_bias_kv and add_zero_attn add a token, which equation (1) lacks.")
        if x.axes != ("btf" if layer.batch_first else "tbf"):
            raise InputError(f"batch_first={layer.batch_first} does not fit the tensor it gets.")
        d, scale = layer.embed_dim, Fraction(math.sqrt(1 / layer.head_dim))
        (Q, K, V), O = np.split(exact(layer.in_proj_weight), 3), exact(layer.out_proj.weight)
        # The keys' bias moves all of a column's logits alike, which the softmax ignores. The
        # values' bias comes through an average whole.
        q, _, v = np.split(_bias(layer.in_proj_bias, 3 * d), 3)
        heads = Heads(O, V, K, Q * scale, q * scale, layer.num_heads)
        skip = self.only_added_to_its_input(node)
        output = self.attend(x, heads, skip=skip) + (O @ v + _bias(layer.out_proj.bias, d))
        if skip:  # The layer's own skip connection has added x already.
            x.features = x.features * 0
        return _Value(output, x.axes)

    def only_added_to_its_input(self, node: Any) -> bool:
        """Say whether an attention node and its input are next used in their sum, and only so."""
        (entering, *_), used = node.all_input_nodes, [item for item in node.users if item.users]
        if len(used) != 1 or len(used[0].users) != 1:
            return False
        (after,) = used[0].users
        return (
            _name(after) == "add"
            and set(after.args) == {entering, used[0]}
            and self.pending.intersection(entering.users) == {after}
        )

    def attend(self, x: _Value, heads: Heads, *, skip: bool) -> Array:
        """Add an attention layer, and carry across it each value that a later node reads."""
        needed = [y for node, y in self.env.items() if self.pending.intersection(node.users)]
        live = [*{id(y): y for y in _values(needed) if not (skip and y is x)}.values()]
        output, after = self.rewriter.attend(
            x.features, heads, [y.features for y in live], skip=skip
        )
        for value, features in zip(live, after, strict=True):
            value.features = features
        return output


def _values(arguments: Any) -> list[_Value]:
    found: list[Any] = []
    fx.node.map_aggregate(arguments, found.append)
    return [item for item in found if isinstance(item, _Value)]


def _bias(bias: Any, size: int) -> Array:
    return exact(np.zeros(size) if bias is None else bias)


def _linear(input: _Value, weight: Any, bias: Any = None) -> _Value:
    if _values((weight, bias)):
        raise InputError("its weights depend on the input.")
    if input.axes[-1] != "f" or weight.shape[1] != len(input.features):
        raise InputError(f"it takes {weight.shape[1]} features, but gets {len(input.features)}.")
    return _Value(times(exact(weight), input.features) + _bias(bias, len(weight)), input.axes)
