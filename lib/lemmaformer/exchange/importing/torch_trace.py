"""Run a PyTorch module on a tensor that has no values, and record what PyTorch does with it.

The module's own Python runs, with its hooks and overrides. Each operation that reaches the tensor
arrives at `__torch_dispatch__`, below every layer and function. There it is done twice: on zeros,
which gives PyTorch's own shapes, strides and errors, and on tags. The tags are laid out in
memory as the values would be, so an operation in place shows in every view of its tensor.

Since there are no values to look at, what is recorded holds for all of them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils._pytree import tree_leaves, tree_map

from lemmaformer.errors import InputError
from lemmaformer.exchange.importing.flow import Flow
from lemmaformer.exchange.importing.tags import Array, TagRun
from lemmaformer.exchange.importing.torch_operations import MOVES, OPERATIONS

_NO_VALUES = "it looks at the values of a tensor, so what it runs may depend on the input."


class Traced(torch.Tensor):
    """A tensor that depends on the input. A negative tag points to a refusal in `recording`."""

    __torch_function__ = torch._C._disabled_torch_function_impl
    zeros: Any
    tags: Any
    recording: "Recording"

    def __new__(cls, recording: "Recording", zeros: Any, tags: Any) -> Any:
        self = torch.Tensor._make_wrapper_subclass(
            cls, zeros.shape, zeros.stride(), zeros.storage_offset(), dtype=zeros.dtype
        )
        self.recording, self.zeros, self.tags = recording, zeros, tags
        return self

    @classmethod
    def __torch_dispatch__(cls, operation: Any, types: Any, args: Any, kwargs: Any = None) -> Any:
        first = next(x for x in tree_leaves((args, kwargs)) if isinstance(x, Traced))
        return first.recording.dispatch(operation, args, kwargs or {})

    def __repr__(self) -> str:
        return f"<a tensor of the shape {tuple(self.shape)}>"

    def _look(self, *args: Any, **kwargs: Any) -> Any:
        raise self.recording.refusal(_NO_VALUES)

    __bool__ = __float__ = __int__ = __index__ = __complex__ = __array__ = __dlpack__ = _look
    item = tolist = numpy = data_ptr = untyped_storage = _look

    @property
    def data(self) -> Any:
        return self.detach()

    @data.setter
    def data(self, other: Any) -> None:
        raise self.recording.refusal("it replaces a tensor's `data`.")


class Recording:
    """One run of a module. `steps` counts the operations that it got through."""

    def __init__(self, module: Any, reader: TagRun, dtype: Any) -> None:
        self.module, self.reader, self.dtype = module, reader, dtype
        self.steps = 0
        self.refused: InputError | None = None
        self._places = ["`forward`"]
        self._unread: list[InputError] = []

    def run(self, x: Array) -> Flow:
        """Return the node of the module's output. Whatever its own code raises comes through."""
        names = {part: name for name, part in self.module.named_modules() if name}

        def enter(part: Any, _: Any) -> None:
            self._places.append(f"{names[part]} ({type(part).__name__})")

        def leave(*_: Any) -> None:
            self._places.pop()

        hooks = [part.register_forward_pre_hook(enter) for part in names]
        hooks += [part.register_forward_hook(leave) for part in names]
        fused, seed = torch.backends.mha.get_fastpath_enabled(), torch.get_rng_state()
        torch.backends.mha.set_fastpath_enabled(False)  # It would hide the layers in one kernel.
        try:
            y = self._call(self._traced(torch.zeros(x.shape, dtype=self.dtype), x))
            if not torch.equal(seed, torch.get_rng_state()):
                self.refused = InputError("it draws random numbers, even in evaluation mode.")
        finally:
            torch.backends.mha.set_fastpath_enabled(fused)
            torch.set_rng_state(seed)
            for hook in hooks:
                hook.remove()
            if self.refused:  # Also if the module caught it, and went another way.
                raise self.refused from None
        if not isinstance(y, Traced):
            raise InputError("its `forward` must return one tensor, which depends on the input.")
        if (least := int(y.tags.min())) < 0:
            raise self._unread[~least]
        return self.reader.finish(y.tags.numpy())

    def _call(self, x: Traced) -> Any:
        with torch.no_grad():
            is_bare = isinstance(self.module, nn.MultiheadAttention)
            return self.module(x, x, x)[0] if is_bare else self.module(x)

    def refusal(self, reason: str, name: str = "") -> InputError:
        """Note that the module cannot be imported, and return the error."""
        place = f"{name} in {self._places[-1]}" if name else self._places[-1]
        self.refused = self.refused or InputError(f"{place}: {reason}")
        return self.refused

    def dispatch(self, operation: Any, args: Any, kwargs: Any) -> Any:
        name, self.steps = operation.overloadpacket.__name__, self.steps + 1
        in_place, plain = name.endswith("_"), name.removesuffix("_")
        is_view = (operation.is_view or name == "_unsafe_view") and operation not in _REREADING
        if name in _LIKE:
            return _on(operation, args, kwargs, "zeros")
        if not is_view and plain not in MOVES and plain not in OPERATIONS:
            raise self.refusal("no architecture here has such an operation.", name)
        if "out" in kwargs or (in_place and not isinstance(args[0], Traced)):
            raise self.refusal("it writes into a constant, or into `out`. Use a new tensor.", name)
        zeros = _on(operation, args, kwargs, "zeros")
        types = {z.dtype for z in tree_leaves(zeros) if z is not None}
        allowed = {self.dtype, torch.float32, torch.float64}
        if types - allowed:
            raise self.refusal(f"it rounds values to {(types - allowed).pop()}.", name)
        if is_view:
            tags = _on(operation, args, kwargs, "tags")
            return tree_map(lambda z, each: Traced(self, z, each), zeros, tags)

        self.reader.origin = f"{plain} in {self._places[-1]}"
        if plain in MOVES:
            tags = _on(operation, args, kwargs, "tags").numpy()
        else:
            tags = self._computed(OPERATIONS[plain], args, kwargs)
        if in_place:
            args[0].tags.copy_(torch.tensor(np.broadcast_to(tags, zeros.shape)))
            return args[0]
        if not isinstance(zeros, tuple):
            return self._traced(zeros, tags)
        known = tags if isinstance(tags, tuple) else (tags,)
        unknown = [self._postponed("only its first result can be used.")] * len(zeros)
        results = zip(zeros, [*known, *unknown], strict=False)
        return tuple(z if z is None else self._traced(z, each) for z, each in results)

    def _computed(self, rule: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        """A refusal waits until the output needs the result. Attention's weights seldom are."""
        for x in tree_leaves((args, kwargs)):
            if isinstance(x, Traced) and (x.tags < 0).any():
                return x.tags.min().numpy()
        try:
            return rule(self.reader, *tree_map(self._array, args), **tree_map(self._array, kwargs))
        except InputError as error:
            return self._postponed(str(error))
        except (TypeError, ValueError) as error:
            return self._postponed(f"its arguments cannot be read ({error}).")

    def _postponed(self, reason: str) -> Array:
        self._unread.append(InputError(f"{self.reader.origin}: {reason}"))
        return np.array(-len(self._unread))

    def _array(self, x: Any) -> Any:
        if isinstance(x, Traced):
            return x.tags.numpy()
        return x.detach().double().numpy() if isinstance(x, torch.Tensor) else x

    def _traced(self, zeros: Any, tags: Array) -> Traced:
        laid_out = torch.empty_strided(zeros.shape, zeros.stride(), dtype=torch.int64)
        if zeros.numel():
            laid_out.copy_(torch.tensor(np.broadcast_to(tags, zeros.shape)))
        return Traced(self, zeros, laid_out)


_REREADING = {torch.ops.aten.view.dtype, torch.ops.aten._neg_view.default}
"""These views change values."""
_LIKE = {
    *("zeros_like", "ones_like", "full_like", "empty_like", "rand_like", "randn_like"),
    *("new_zeros", "new_ones", "new_full", "new_empty"),
}
"""These read a shape and a type, and give a constant."""


def _on(operation: Any, args: Any, kwargs: Any, field: str) -> Any:
    args, kwargs = tree_map(
        lambda x: getattr(x, field) if isinstance(x, Traced) else x, (args, kwargs)
    )
    return operation(*args, **kwargs)
