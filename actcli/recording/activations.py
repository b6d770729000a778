"""Pick the activations out of a stream of torch calls, and measure each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from actcli.recording import calls
from actcli.recording.axes import Axes
from actcli.recording.calls import Call
from actcli.recording.slopes import enclosing_custom_function, measure
from actcli.recording.steps import Step, common_source, replay
from actcli.recording.tags import Tags

_LONGEST_FORMULA = 32  # steps; it bounds the tensors that a long loop keeps alive


@dataclass(eq=False)
class Measurement:
    """One call of an activation. The tensors are our own copies."""

    name: str
    function: str
    axis: int | None  # of the units, if a layer showed it
    inputs: Tensor
    outputs: Tensor
    slopes: Tensor | None
    custom_function: str | None = None  # whose backward takes the place of these slopes
    is_gated: bool = False

    def multiply(self, factors: Tensor, dtype: torch.dtype) -> None:
        """Make it the product of a gated block, where the outputs were cast to `dtype` first."""
        factors, product_type = factors.detach(), torch.promote_types(dtype, factors.dtype)
        self.outputs, self.is_gated = self.outputs.to(dtype).to(product_type).mul_(factors), True
        if self.slopes is not None:
            self.slopes = self.slopes.to(product_type).contiguous().mul_(factors)


class Known(NamedTuple):
    """What is known of a tensor."""

    step: Step
    activations: tuple[int, ...] = ()  # the numbers of the measurements that it was made from
    is_output: bool = False  # it is the output of the one activation, perhaps cast


class Finder:
    """Is told of each call before and after it runs.

    A measurement waits until its outputs are used, since that may show it to be a gate, or part of a formula.

    Args:
        name_call: from a function's name to its row's, or to None if the call is not the model's.
        deliver: is given each finished measurement.
    """

    def __init__(
        self, name_call: Callable[[str], str | None], deliver: Callable[[Measurement], None]
    ) -> None:
        self._name_call, self._deliver = name_call, deliver
        self._axes = Axes()
        self._known: Tags[Known] = Tags()
        self._waiting: dict[int, Measurement] = {}
        self._count = 0

    def before(self, call: Call) -> Known | None:
        """Measure the call if it is an activation. Pass what this returns to `after`."""
        if call.name == "glu":
            self._glu(call)
        if call.name not in calls.ELEMENTWISE or not (operands := _varying(call)):
            return None
        known = [self._know(tensor) for tensor in operands]
        source = common_source([operand.step for operand in known])
        if source is None:
            if call.name in calls.PRODUCTS and self._waiting:
                self._gate(operands, known)
            return None
        return self._extend(call, operands, known, source)

    def before_module(self, call: Call, name: str, function: str) -> Known:
        """Measure a call that is known to be an activation of its one tensor."""
        (x,) = call.tensors
        known = self._know(x)
        step = _step(call, [x], [known], known.step)
        return self._measure(step, known.step, x, name, function, known.activations)

    def after(self, call: Call, result: Any, known: Known | None) -> None:
        """`known` is what `before` gave for this call."""
        outputs = result if isinstance(result, tuple | list) else (result,)
        for output in outputs:
            if isinstance(output, Tensor):
                self._axes.follow(call, output)
        if known is None and self._waiting:
            self._deliver_used(call.tensors)
        if not isinstance(result, Tensor):
            return
        if call.may_overwrite and (overwritten := self._known.pop(result)):
            overwritten.step.value = None
        if known and known.step.depth < _LONGEST_FORMULA:
            known.step.value = result.detach()
            self._known.set(result, known)

    def finish(self) -> None:
        """At the end of a forward pass."""
        self._known.clear()
        while self._waiting:
            self._deliver(self._waiting.pop(next(iter(self._waiting))))

    def _know(self, tensor: Tensor) -> Known:
        if not (known := self._known.get(tensor)):
            units = self._axes.get(tensor)
            known = Known(Step(tensor.detach(), follows_layer=bool(units and units.is_layer_output)))
            self._known.set(tensor, known)
        return known

    def _extend(self, call: Call, operands: list[Tensor], known: list[Known], source: Step) -> Known | None:
        """For a call whose operands are all elementwise functions of `source`."""
        step = _step(call, operands, known, source)
        numbers = tuple(dict.fromkeys(number for operand in known for number in operand.activations))
        x = operands[0] if len(operands) == 1 else source.value
        if x is None or not (x.is_floating_point() and operands[-1].is_floating_point()):
            return Known(step, numbers)
        if _joins(call, operands, step) and (parts := self._take_back(numbers, source)):
            function = f"formula with {parts[0].function.removeprefix('formula with ')}"
            return self._measure(step, source, x, parts[0].name, function, (), operands[-1])
        if _is_activation(call, source) and (name := self._name_call(call.name)):
            return self._measure(step, source, x, name, call.name, numbers, operands[-1])
        return Known(step, numbers, call.name in calls.CASTS and known[0].is_output)

    def _take_back(self, numbers: tuple[int, ...], source: Step) -> list[Measurement]:
        """The waiting measurements that lie after `source`, since they are parts of a larger formula."""
        inside = [number for number in numbers if number > source.latest_activation]
        return [self._waiting.pop(number) for number in inside if number in self._waiting]

    def _measure(
        self,
        step: Step,
        source: Step,
        x: Tensor,
        name: str,
        function: str,
        earlier: tuple[int, ...],
        like: Tensor | None = None,
    ) -> Known:
        units = self._axes.get(x if like is None else like)
        in_pieces = bool(step.call and step.call.splits_by_sample)
        measured = measure(partial(replay, step, source), x, in_pieces)
        found = Measurement(name, function, units and units.axis, *measured)
        found.custom_function = enclosing_custom_function()
        self._count += 1
        self._waiting[self._count] = found
        step.latest_activation, step.follows_layer = self._count, False
        return Known(step, (*earlier, self._count), is_output=True)

    def _gate(self, operands: list[Tensor], known: list[Known]) -> None:
        if len(operands) != 2 or not all(tensor.is_floating_point() for tensor in operands):
            return
        for gate, own, factors in zip(known, operands, reversed(operands)):
            if gate.is_output and (found := self._waiting.get(gate.activations[-1])):
                found.multiply(factors, own.dtype)

    def _glu(self, call: Call) -> None:
        if name := self._name_call("glu"):
            dim = call.kwargs.get("dim", call.args[1] if len(call.args) > 1 else -1)
            factors, x = call.tensors[0].chunk(2, dim)
            units = self._axes.get(call.tensors[0])
            found = Measurement(name, "glu", units.axis if units else dim, *measure(torch.sigmoid, x))
            found.multiply(factors, x.dtype)
            self._deliver(found)

    def _deliver_used(self, tensors: list[Tensor]) -> None:
        for tensor in tensors:
            for number in known.activations if (known := self._known.get(tensor)) else ():
                if number in self._waiting:
                    self._deliver(self._waiting.pop(number))


def _joins(call: Call, operands: list[Tensor], step: Step) -> bool:
    """Whether the call makes one formula of its operands.

    A sum of activations stays several rows, unless a detach makes one term supply the slope of another.
    """
    return len(operands) > 1 and (call.name not in calls.SUMS or step.has_detach)


def _is_activation(call: Call, source: Step) -> bool:
    return call.name in calls.ACTIVATIONS or (call.name in calls.NONLINEAR and source.follows_layer)


def _varying(call: Call) -> list[Tensor]:
    """The operands that are not parameters or scalars, if they all have one shape."""
    tensors = call.tensors[:1] if call.name in calls.ACTIVATIONS or call.name in calls.CASTS else call.tensors
    tensors = [tensor for tensor in tensors if not isinstance(tensor, nn.Parameter) and tensor.ndim]
    return tensors if len(tensors) < 2 else _of_one_shape(tensors)


def _of_one_shape(tensors: list[Tensor]) -> list[Tensor]:
    if tensors[0].is_nested:
        return []
    tensors = [tensor for tensor in tensors if tensor.numel() > 1] or tensors
    return tensors if all(tensor.shape == tensors[0].shape for tensor in tensors[1:]) else []


def _step(call: Call, operands: list[Tensor], known: list[Known], source: Step) -> Step:
    steps = {id(tensor): operand.step for tensor, operand in zip(operands, known)}
    return Step(
        None,
        call.with_arguments(lambda value: steps.get(id(value), value)),
        source,
        follows_layer=source.follows_layer,
        has_detach=call.name == "detach" or any(step.has_detach for step in steps.values()),
        depth=1 + max(step.depth for step in steps.values()),
        latest_activation=max(step.latest_activation for step in steps.values()),
    )
