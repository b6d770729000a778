"""The gradient that PyTorch's autograd really gives, with any custom backward."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch

from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.frontends.live.state import Snapshot
from actcli.running.calling import outputs_of
from actcli.running.imported import users_code
from actcli.running.tensors import Channel, applied, as_tensor

_TRIED_SINGLY = 200


class Autograd:
    """An elementwise function or layer, which calling leaves as it was.

    Args:
        label: for messages.
        code: the callable.
        wrt: "x", or the name of a module's parameter or of a function's argument.
        upstream: the gradient that the loss passes back, which the results are divided by.
    """

    def __init__(self, label: str, code: Callable[..., Any], wrt: str, upstream: float) -> None:
        self.label, self.code, self.wrt, self.upstream = label, code, wrt, upstream
        self._state = Snapshot(code)
        self.parameter = None if wrt == "x" else _parameter(code, wrt)

    def outputs(self, x: np.ndarray, dtype: Format, step: float = 0) -> np.ndarray:
        """With the variable of `wrt` moved by a step."""
        inputs = as_tensor(self.code, x + step if self.parameter is None else x, dtype)
        moved = {} if self.parameter is None else {self.wrt: self.parameter.to(inputs) + step}
        with self._calling(), torch.no_grad():
            result = applied(self.code, inputs, **moved)
        return outputs_of(self.label, result, x.shape).astype(np.float64)

    def gradient(self, x: np.ndarray, dtype: Format) -> np.ndarray:
        with self._calling(), torch.inference_mode(False), torch.enable_grad():
            inputs = as_tensor(self.code, x, dtype)
            if self.parameter is None:
                leaf = inputs.requires_grad_()
                output = applied(self.code, leaf.clone())  # the code may work in place
                found = _gradient(output, leaf, self.upstream)
            else:
                found = self._by_parameter(inputs, self.parameter.to(inputs))
        return found.detach().cpu().double().numpy() / self.upstream

    def _by_parameter(self, inputs: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
        """A parameter's gradient is a sum over the inputs, so each input needs a parameter of its own.

        Most code broadcasts a vector of copies, which is far quicker than a call for each input.
        """

        def gradient(x: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
            leaf = values.clone().requires_grad_()
            output = applied(self.code, x.clone(), **{self.wrt: leaf})
            return _gradient(output, leaf, self.upstream).reshape(-1)

        def one_at_a_time(x: torch.Tensor) -> torch.Tensor:
            return torch.cat([gradient(one, value) for one in x.split(1)])

        def at_once(x: torch.Tensor) -> torch.Tensor:
            other_axes = self.code.layout.shape if isinstance(self.code, Channel) else ()
            return gradient(x, value.reshape(()).expand(len(x), *other_axes))

        few = inputs[:: max(len(inputs) // _TRIED_SINGLY, 1)]
        with suppress(Exception):
            if torch.allclose(at_once(few), one_at_a_time(few), rtol=1e-6, atol=0, equal_nan=True):
                return at_once(inputs)
        return one_at_a_time(inputs)

    def learned_parameters(self) -> list[str]:
        """Their names."""
        if not isinstance(self.code, torch.nn.Module):
            return []
        layer = self.code.layer if isinstance(self.code, Channel) else self.code
        learned = layer.named_parameters() if isinstance(layer, torch.nn.Module) else ()
        return [name for name, value in learned if value.requires_grad]

    def takes_float64(self, x: np.ndarray) -> bool:
        try:
            self.gradient(x[:2], FLOAT64)
        except Error:
            return False
        return True

    def check_elementwise(self, x: np.ndarray, dtype: Format) -> None:
        """Changing later inputs must leave the earlier outputs as they were."""
        half = len(x) // 2
        first, second = self.outputs(x, dtype), self.outputs(np.append(x[:half], x[half:] * 3 + 1), dtype)
        if not np.array_equal(first[:half], second[:half], equal_nan=True):
            raise Error(
                f"{excerpt(self.label)} is not elementwise: an output depends on other inputs.",
                "Use torch.autograd.gradcheck for a function of a whole vector.",
            )

    @contextmanager
    def _calling(self) -> Iterator[None]:
        """Every call draws the same random numbers, and is undone."""
        with self._state.undone(is_compiled=True), users_code(f"{self.label}: it"):
            torch.default_generator.manual_seed(0)
            yield


def _gradient(output: torch.Tensor, leaf: torch.Tensor, upstream: float) -> torch.Tensor:
    """0 where the output is cut off from the leaf, since training then gets nothing."""
    if not output.requires_grad:
        return torch.zeros_like(leaf)
    return torch.autograd.grad(output, leaf, torch.full_like(output, upstream), materialize_grads=True)[0]


def _parameter(code: Callable[..., Any], name: str) -> torch.Tensor:
    """A copy of its value."""
    values: dict[str, Any]
    if isinstance(code, Channel):
        values = code.state or {name.removeprefix("layer."): held for name, held in code.named_parameters()}
    elif isinstance(code, torch.nn.Module):
        values = dict(code.named_parameters())
    else:
        arguments = inspect.signature(code, follow_wrapped=False).parameters.values()
        values = {item.name: item.default for item in arguments if isinstance(item.default, int | float)}
    if name not in values:
        mend = f"It has {', '.join(values)}." if values else "Give it one, as an nn.Parameter or an argument."
        raise Error(f"there is no parameter {excerpt(name)} for autograd to differentiate by.", mend)
    value = torch.as_tensor(values[name], dtype=torch.float64).detach().clone()
    if value.numel() != 1:
        raise Error(f"{excerpt(name)} has {value.numel()} values.", "Build the layer with one channel.")
    return value
