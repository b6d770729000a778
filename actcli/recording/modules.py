"""Tell which modules are activations: those that apply a nonlinear function to each value on its own."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import torch
from torch import Tensor, nn

from actcli.recording.calls import Call
from actcli.recording.slopes import same_random_state, unobserved
from actcli.results.summaries import Remark

Kind = Literal["activation", "rms norm", "not elementwise", "other"]  # an RMSNorm is passed over whole

_VECTOR_FUNCTIONS = (nn.Softmax, nn.Softmin, nn.LogSoftmax, nn.Softmax2d)
_PARTS_OF_ACTIVATIONS = ("torch.nn.modules.container", "torch.nn.modules.dropout", "torch.nn.utils.")
_BOOKKEEPING = vars(nn.Module()).keys() - {"training"}
_CONTAINERS = (dict, list, set)
_TRIAL_VALUES = 256
_WIDEST_COEFFICIENTS = 32  # a parameter with two longer axes is a layer's weight


class Kinds:
    """What each module of a model is, as found at its first call. `remark` is told of doubtful ones."""

    def __init__(self, model: nn.Module, remark: Callable[[Remark, str], None]) -> None:
        self._model, self._remark = model, remark
        self._by_module: dict[tuple[int, bool], Kind] = {}
        self._by_design: dict[Hashable, Kind] = {}  # which many layers share

    def of(
        self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Kind, Call | None]:
        """The kind of this call of a module, and the call itself unless the kind is "other"."""
        key = id(module), module.training
        if self._by_module.get(key) == "other":
            return "other", None
        call = Call.of(module.forward, args, kwargs)
        if len(call.tensors) != 1 or isinstance(call.tensors[0], nn.Parameter) or not call.tensors[0].numel():
            return "other", None
        if key not in self._by_module:
            self._by_module[key] = self._classify(module, call)
        return self._by_module[key], call

    def _classify(self, module: nn.Module, call: Call) -> Kind:
        has_children, function = any(True for _ in module.children()), type(module).__name__
        if module is self._model and has_children:
            return "other"
        design = None if has_children else _design(module)
        try:
            kind = self._by_design.get(design) or _kind(module, call)
        except Exception:
            self._remark(Remark.NOT_PROBED, function)
            return "other"
        if design and kind != "other":  # one that is linear may be so by its parameters alone
            self._by_design[design] = kind
        if kind == "not elementwise" and "Norm" not in function:
            self._remark(Remark.NOT_ELEMENTWISE, function)
        return kind


def repeatable(module: nn.Module, call: Call) -> Call:
    """The call of an activation module, in a form that can be run without a trace on the module."""
    if _is_standard_activation(module) and not isinstance(module, nn.PReLU):
        return replace(call, may_overwrite=getattr(module, "inplace", False))
    is_fixed = not (module.training or [*module.parameters(), *module.buffers()])
    return replace(call, function=partial(_run_copy, module), may_overwrite=True, splits_by_sample=is_fixed)


def _kind(module: nn.Module, call: Call) -> Kind:
    """torch.nn's modules are known by their class. Others are tried on random inputs like those of `call`."""
    if isinstance(module, _VECTOR_FUNCTIONS):
        return "not elementwise"
    if _is_standard(module):
        return "activation" if _is_standard_activation(module) else "other"
    if not call.tensors[0].is_floating_point() or _has_layers(module):
        return "other"
    if type(module).__name__.endswith("RMSNorm") and not any(module.children()):
        return "rms norm"
    shape = call.tensors[0].shape
    try:
        return _probed(module, call, _trial_shape(shape))
    except Exception:  # it may have a parameter for each channel
        return _probed(module, call, shape)


def _trial_shape(shape: Sequence[int]) -> Sequence[int]:
    """Small, but with enough values to show a bend. The last of several axes keeps its length."""
    sample = [*(min(length, 4) for length in shape[1:-1]), *shape[1:][-1:]]
    return (max(_TRIAL_VALUES // math.prod(sample), 2), *sample)


def _is_standard_activation(module: nn.Module) -> bool:
    others = (*_VECTOR_FUNCTIONS, nn.GLU, nn.MultiheadAttention)
    return type(module).__module__ == "torch.nn.modules.activation" and not isinstance(module, others)


def _design(module: nn.Module) -> Hashable:
    """Equal for modules without children that differ at most in the values of their parameters."""
    settings = [
        (name, value if isinstance(value, bool | int | float | str) else id(value))
        for name, value in vars(module).items()
        if name not in _BOOKKEEPING
    ]
    return type(module), *settings, *(parameter.shape for parameter in module.parameters())


def _run_copy(module: nn.Module, /, *args: Any, **kwargs: Any) -> Any:
    """Call a copy with the same parameters and no hooks, which leaves the module as it was."""
    return _copy(module).forward(*args, **kwargs)


def _copy(module: nn.Module) -> nn.Module:
    copy = object.__new__(type(module))
    state = vars(copy)
    state.update(vars(module))
    for name, value in state.items():
        if isinstance(value, _CONTAINERS):
            state[name] = {} if name.endswith("_hooks") else value.copy()
    for name, parameter in module._parameters.items():
        if parameter is not None and parameter.is_inference():  # autograd refuses those
            state["_parameters"][name] = parameter.clone()
    state["_buffers"] = {name: b if b is None else b.clone() for name, b in module._buffers.items()}
    state["_modules"] = {name: m if m is None else _copy(m) for name, m in module._modules.items()}
    return copy


def _as_if_trained(module: nn.Module) -> nn.Module:
    """A copy with other parameters, since a learned activation may start as the identity."""
    copy = _copy(module)
    for part in copy.modules():
        for name, parameter in part.named_parameters(recurse=False):
            if parameter.is_floating_point():
                part._parameters[name] = nn.Parameter(parameter + 0.25)
    return copy


def _is_standard(module: nn.Module) -> bool:
    """Whether its class is torch's own."""
    home = type(module).__module__
    return home.startswith("torch.") and not home.startswith("torch.nn.utils.parametrize")


def _has_layers(module: nn.Module) -> bool:
    for part in module.modules():
        is_harmless = isinstance(part, nn.Identity) or type(part).__module__.startswith(_PARTS_OF_ACTIVATIONS)
        if _is_standard(part) and not is_harmless and not _is_standard_activation(part):
            return True
    return any(p.ndim > 1 and sorted(p.shape)[-2] > _WIDEST_COEFFICIENTS for p in module.parameters())


def _probed(module: nn.Module, call: Call, shape: Sequence[int]) -> Kind:
    """Elementwise functions commute with mixing two inputs by a mask, and linear ones with averaging them."""

    def apply(x: Tensor) -> Any:
        with same_random_state(x.device):
            return trial.run(lambda value: x.clone() if value is call.tensors[0] else value)

    with unobserved(), torch.no_grad():
        trial = replace(call, function=partial(_run_copy, _as_if_trained(module)))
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
