"""A PyTorch module as a network: our own by its tensors, another's by recording what it runs."""

import copy
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import nn

from lemmaformer.errors import InputError
from lemmaformer.exchange.importing.flow import require_few
from lemmaformer.exchange.importing.lowering import network_of
from lemmaformer.exchange.importing.own import own_network
from lemmaformer.exchange.importing.tags import MIXES_BATCH, TagRun
from lemmaformer.exchange.importing.torch_trace import Recording
from lemmaformer.exchange.state import from_state
from lemmaformer.exchange.torch_module import NetworkModule

BATCHES = (3, 1)
"""The network is what a module computes on a batch of one. Several must each get just that."""
AXES = ("btf", "tbf", "bft", "bf")

_ASK_TOKENS = "its tokens interact, so say how many there are, as in `tokens=2`."


def network(module: Any, tokens: int | None, features: int | None, axes: str | None) -> Any:
    """Read a copy of a module, in evaluation mode."""
    if not isinstance(module, nn.Module):
        raise InputError("it is not a `torch.nn.Module`. For a file, use `import_network`.")
    if axes not in (None, *AXES) or (axes == "bf" and tokens not in (None, 1)):
        raise InputError(f'`axes` must be one of {", ".join(AXES)}, and "bf" is for one token.')
    if any(isinstance(part, torch.jit.ScriptModule) for part in module.modules()):
        raise InputError("it is scripted or traced. Give the module that it was made from.")
    for name, weight in chain(module.named_parameters(), module.named_buffers()):
        if nn.parameter.is_lazy(weight) or weight.is_meta:
            raise InputError(
                f"{name} has no values: it is a meta tensor, or lazy. Load them first."
            )
        if weight.is_complex() or weight.layout != torch.strided:
            raise InputError(f"{name} is complex or sparse. Give dense, real weights.")
    require_few(sum(int(weight.count_nonzero()) for weight in module.parameters()))
    try:
        module = copy.deepcopy(module).to("cpu").eval().requires_grad_(False)
    except Exception as error:  # The user's own objects may raise anything.
        raise InputError(f"it cannot be copied ({error!s:.200}).") from error
    if isinstance(module, NetworkModule):
        return _own(module, tokens)
    return _foreign(module, tokens, [features] if features else _widths(module), axes)


def _own(module: Any, tokens: int | None) -> Any:
    """Its tensors say what it computes only if nothing was added to its code."""
    for name, part in module.named_modules():
        ours = type(part) is nn.Module or type(part).__module__ == NetworkModule.__module__
        replaced = any(callable(value) for value in vars(part).values())
        if not ours or replaced or part._forward_hooks or part._forward_pre_hooks:
            raise InputError(
                f"{name or 'it'} has a forward hook, or code that `to_torch` did not give it. "
                "Remove that first."
            )
    arrays = {name: tensor.numpy() for name, tensor in module.double().state_dict().items()}
    return own_network(from_state(arrays, module.plan), tokens)


def _widths(module: Any) -> list[int]:
    """Return the lengths that an input token may have: those of the axes of the weights."""
    linears = [part.in_features for part in module.modules() if isinstance(part, nn.Linear)]
    sides = [side for weight in module.parameters() for side in weight.shape[::-1][:2]]
    if not linears + sides:
        raise InputError("it has no weights to tell the length of a token by. Give `features=`.")
    return [side for side in dict.fromkeys(linears + sides) if side]


def _foreign(module: Any, tokens: int | None, widths: list[int], axes: str | None) -> Any:
    orders = {p.batch_first for p in module.modules() if isinstance(p, nn.MultiheadAttention)}
    if tokens is None and orders:
        raise InputError(_ASK_TOKENS)
    layouts = ["tbf"] * (orders == {False}) + ["btf"] + ["bf"] * (tokens in (None, 1))
    failures: list[tuple[int, InputError]] = []
    for width in widths:
        found = []
        for layout in [axes] if axes else layouts:
            attempt = _Attempt(module, tokens, width, layout)
            try:
                found.append(attempt.network())
            except InputError as error:
                failures.append((attempt.steps, error))
            if found and tokens:
                break
        if any(other != found[0] for other in found):
            raise InputError(
                "it computes one function of (batch, tokens, features), and another of (batch, "
                'features). Say which is meant, as in `tokens=2` or `axes="bf"`.'
            )
        if found:
            return found[0]
    # The guess that got furthest is most likely the one that was meant.
    raise max(failures, key=lambda failure: failure[0])[1]


class _Attempt:
    """Reads a module for one shape of input. `steps` says how far its first run got."""

    def __init__(self, module: Any, tokens: int | None, features: int, axes: str) -> None:
        self.module, self.tokens, self.features, self.axes = module, tokens, features, axes
        weights = (w for w in chain(module.parameters(), module.buffers()) if w.is_floating_point())
        self.dtype = next((weight.dtype for weight in weights), torch.get_default_dtype())
        self.steps = 0

    def network(self) -> Any:
        several, one = map(self._network, BATCHES)
        if several != one:
            raise InputError(f"{MIXES_BATCH} Or it changes from one call to the next.")
        return one

    def _network(self, batch: int) -> Any:
        require_few((self.tokens or 1) * self.features)
        precision = 4 * min(torch.finfo(self.dtype).eps, torch.finfo(torch.float32).eps)
        reader = TagRun(batch, self.tokens or 1, precision)
        x = np.einsum(f"btf->{self.axes}", reader.start(self.features))
        recording = Recording(self.module, reader, self.dtype)
        try:
            output = recording.run(x)
        except InputError:
            recording.steps += 1  # A refusal says more than a shape that does not fit.
            raise
        except Exception as error:  # The user's own `forward` may raise anything.
            raise InputError(
                f"it does not run on a tensor of the shape {x.shape} ({error!s:.300}). "
                "If it takes another, give `tokens=`, `features=` or `axes=`."
            ) from error
        finally:
            self.steps = self.steps or recording.steps
        if self.tokens is None and reader.has_attention:
            raise InputError(_ASK_TOKENS)
        return network_of(output, reader.tokens)
