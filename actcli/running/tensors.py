"""Call PyTorch code. Only import this once the user's code has imported torch."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from actcli.formula.floats.formats import Format
from actcli.frontends.live.calls import Layout

_BLOCK = 1 << 22  # values that a layer is given at once, over all its channels


class Channel(torch.nn.Module):  # type: ignore[misc]
    """One channel of a layer, as a function of a vector.

    Args:
        layer: the whole layer, which is left as it is.
        layout: the inputs that it takes.
        channel: which one, counted along all the channel axes.
        state: values to call the layer with, in place of its parameters and buffers.
    """

    def __init__(self, layer: Any, layout: Layout, channel: int, state: dict[str, Any] | None = None) -> None:
        super().__init__()
        self.layer, self.layout, self.channel, self.state = layer, layout, channel, state or {}

    def forward(self, x: torch.Tensor, **replaced: torch.Tensor) -> torch.Tensor:
        shape = self.layout.shape
        state = {name: tensor.to(x.dtype) for name, tensor in self.state.items()} | replaced
        outputs = []
        for block in x.reshape(-1, *[1] * len(shape)).split(max(_BLOCK // math.prod(shape), 1)):
            y = applied(self.layer, block.expand(-1, *shape).clone(), **state)
            outputs.append(y[(slice(None), *self._place())])
        return torch.cat(outputs).reshape(x.shape)

    def _place(self) -> list[int]:
        """Of the channel, on each axis after the batch."""
        shape, axes = self.layout
        places = dict(zip(axes, np.unravel_index(self.channel, [shape[axis] for axis in axes])))
        return [int(places.get(axis, 0)) for axis in range(len(shape))]

    def cut_down(self) -> "Channel":
        """The same for a layer of one channel: every axis with a value for each is cut to this one's."""
        count, own = self.layout.channels, slice(self.channel, self.channel + 1)
        state = {
            name: tensor.detach()[tuple(own if size == count else slice(None) for size in tensor.shape)]
            for name, tensor in floating_state(self.layer).items()
        }
        return Channel(self.layer, Layout((1,) * len(self.layout.shape)), 0, state)

    def key(self) -> str:
        """Equal for channels of a layer that have the same state."""
        return repr([tensor.tolist() for tensor in self.state.values()])


def floating_state(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Its floating-point parameters and buffers, by name."""
    state = {**dict(module.named_parameters()), **dict(module.named_buffers())}
    return {name: tensor for name, tensor in state.items() if tensor.is_floating_point()}


def as_tensor(code: Callable[..., Any], x: np.ndarray, dtype: Format) -> torch.Tensor:
    """A copy of x, on the device of the code's parameters if it has any."""
    own = list(code.parameters()) if isinstance(code, torch.nn.Module) else []
    return torch.tensor(x).to(own[0].device if own else "cpu", getattr(torch, dtype.name))


def applied(code: Callable[..., Any], x: torch.Tensor, **replaced: torch.Tensor) -> Any:
    """The code's result, with a module's state in the format of x. The module is left as it was.

    `replaced` holds other values for a module's parameters, or for a function's arguments.
    """
    if isinstance(code, torch.nn.Module) and not isinstance(code, Channel | torch.jit.ScriptModule):
        kept = {name: tensor for name, tensor in floating_state(code).items() if name not in replaced}
        copies = {name: tensor.detach().to(x.dtype, copy=True) for name, tensor in kept.items()}
        return torch.func.functional_call(code, copies | replaced, (x,))
    return code(x, **replaced)


def call_on_tensor(code: Callable[..., Any], x: np.ndarray, dtype: Format) -> Any:
    with torch.no_grad():
        return applied(code, as_tensor(code, x, dtype))
