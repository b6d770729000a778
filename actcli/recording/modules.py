"""Tell which modules are activations: those that apply a nonlinear function to each value on its own."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn

from actcli.recording.calls import Call
from actcli.recording.slopes import same_random_state, unobserved

Kind = Literal["activation", "not elementwise", "other"]

_VECTOR_FUNCTIONS = (nn.Softmax, nn.Softmin, nn.LogSoftmax, nn.Softmax2d)
_PARTS_OF_ACTIVATIONS = ("torch.nn.modules.container", "torch.nn.modules.dropout", "torch.nn.utils.")
_BOOKKEEPING = vars(nn.Module()).keys() - {"training"}
_TRIAL_VALUES = 256
_WIDEST_COEFFICIENTS = 32  # a parameter with two longer axes is a layer's weight


def kind_of(module: nn.Module, call: Call) -> Kind:
    """torch.nn's modules are known by their class. Others are tried on random inputs like those of `call`."""
    if isinstance(module, _VECTOR_FUNCTIONS):
        return "not elementwise"
    if is_standard(module):
        return "activation" if is_standard_activation(module) else "other"
    if len(call.tensors) != 1 or not call.tensors[0].is_floating_point() or _has_layers(module):
        return "other"
    shape = call.tensors[0].shape
    try:
        return _probed(module, call, _trial_shape(shape))
    except Exception:  # it may have a parameter for each channel
        return _probed(module, call, shape)


def _trial_shape(shape: Sequence[int]) -> Sequence[int]:
    """Small, but with enough values to show a bend. The last of several axes keeps its length."""
    sample = [*(min(length, 4) for length in shape[1:-1]), *shape[1:][-1:]]
    return (max(_TRIAL_VALUES // math.prod(sample), 2), *sample)


def is_standard_activation(module: nn.Module) -> bool:
    others = (*_VECTOR_FUNCTIONS, nn.GLU, nn.MultiheadAttention)
    return type(module).__module__ == "torch.nn.modules.activation" and not isinstance(module, others)


def design(module: nn.Module) -> Hashable:
    """Equal for modules without children that differ at most in the values of their parameters."""
    settings = [
        (name, value if isinstance(value, bool | int | float | str) else id(value))
        for name, value in vars(module).items()
        if name not in _BOOKKEEPING
    ]
    return type(module), *settings, *(parameter.shape for parameter in module.parameters())


def run_copy(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    """Call a copy with the same parameters and no hooks, which leaves the module as it was."""
    return _copy(module).forward(*args, **kwargs)


def _copy(module: nn.Module) -> nn.Module:
    copy = object.__new__(type(module))
    state = vars(copy)
    state.update((name, _copied_attribute(name, value)) for name, value in vars(module).items())
    for name, parameter in module._parameters.items():
        if parameter is not None and parameter.is_inference():  # autograd refuses those
            state["_parameters"][name] = parameter.clone()
    state["_buffers"] = {name: b if b is None else b.clone() for name, b in module._buffers.items()}
    state["_modules"] = {name: m if m is None else _copy(m) for name, m in module._modules.items()}
    return copy


def _copied_attribute(name: str, value: Any) -> Any:
    if isinstance(value, dict) and name.endswith("_hooks"):
        return type(value)()
    return value.copy() if isinstance(value, dict | list | set) else value


def is_standard(module: nn.Module) -> bool:
    """Whether its class is torch's own."""
    home = type(module).__module__
    return home.startswith("torch.") and not home.startswith("torch.nn.utils.parametrize")


def _has_layers(module: nn.Module) -> bool:
    for part in module.modules():
        is_harmless = isinstance(part, nn.Identity) or type(part).__module__.startswith(_PARTS_OF_ACTIVATIONS)
        if is_standard(part) and not is_harmless and not is_standard_activation(part):
            return True
    return any(p.ndim > 1 and sorted(p.shape)[-2] > _WIDEST_COEFFICIENTS for p in module.parameters())


def _probed(module: nn.Module, call: Call, shape: Sequence[int]) -> Kind:
    """Elementwise functions commute with mixing two inputs by a mask, and linear ones with averaging them."""

    def apply(x: Tensor) -> Any:
        with same_random_state(x.device):
            swapped = call.with_arguments(lambda value: x.clone() if value is call.tensors[0] else value)
            return run_copy(module, *swapped.args, **swapped.kwargs)

    with unobserved(), torch.no_grad():
        noise = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0), device="cpu")
        noise = noise.to(call.tensors[0])
        narrow, wide, mask = noise[0], 8 * noise[1], noise[2] > 0
        at_narrow = apply(narrow)
        if not isinstance(at_narrow, Tensor) or not at_narrow.is_floating_point():
            return "other"
        at_wide, at_middle = apply(wide), apply((narrow + wide) / 2)
        if _close(at_middle, (at_narrow + at_wide) / 2):
            return "other"
        if at_narrow.shape != narrow.shape:
            return "not elementwise"
        mixed = apply(torch.where(mask, narrow, wide))
        return "activation" if _close(mixed, torch.where(mask, at_narrow, at_wide)) else "not elementwise"


def _close(first: Tensor, second: Tensor) -> bool:
    """Equal but for rounding."""
    size = second.nan_to_num(0, 0, 0).abs().max().item()
    tolerance = max(4 * torch.finfo(first.dtype).eps, 1e-4) * size
    return torch.allclose(first, second, rtol=0, atol=tolerance, equal_nan=True)
