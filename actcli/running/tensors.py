"""Call PyTorch code. Only import this once the user's code has imported torch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from actcli.formula.floats.formats import Format


def state_in(module: torch.nn.Module, dtype: torch.dtype) -> dict[str, torch.Tensor]:
    """Its floating-point parameters and buffers as `module.to(dtype)` would make them, as copies."""
    state = {**dict(module.named_parameters()), **dict(module.named_buffers())}
    return {
        name: tensor.detach().to(dtype, copy=True)
        for name, tensor in state.items()
        if tensor.is_floating_point()
    }


def as_tensor(code: Callable[..., Any], x: np.ndarray, dtype: Format) -> torch.Tensor:
    """A copy of x, on the device of the code's parameters if it has any."""
    own = list(code.parameters()) if isinstance(code, torch.nn.Module) else []
    return torch.tensor(x).to(own[0].device if own else "cpu", getattr(torch, dtype.name))


def applied(code: Callable[..., Any], x: torch.Tensor, **replaced: torch.Tensor) -> Any:
    """The code's result, with a module's state in the format of x. The module is left as it was.

    `replaced` holds other values for a module's parameters, or for a function's arguments.
    """
    if isinstance(code, torch.nn.Module) and not isinstance(code, torch.jit.ScriptModule):
        return torch.func.functional_call(code, state_in(code, x.dtype) | replaced, (x,))
    return code(x, **replaced)


def call_on_tensor(code: Callable[..., Any], x: np.ndarray, dtype: Format) -> Any:
    with torch.no_grad():
        return applied(code, as_tensor(code, x, dtype))
