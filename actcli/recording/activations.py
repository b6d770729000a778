"""Pick the activations out of a stream of torch calls, and measure each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from actcli.recording import calls
from actcli.recording.axes import Axes
from actcli.recording.calls import Call
from actcli.recording.slopes import enclosing_custom_function, measure
from actcli.recording.steps import Step, Unmeasured, common_source, replay
from actcli.recording.tags import Tags

_LONGEST_FORMULA = 32  # steps; it bounds the tensors that a long loop keeps alive
_FORMULA = "formula with "


@dataclass(eq=False)
class Measurement:
    """One call of an activation. The tensors are our own copies."""

    name: str
    function: str
    axis: int | None  # of the units, if a layer showed it
    inputs: Tensor
    outputs: Tensor
    slopes: Tensor | None
    source: Step | None = None  # that of the inputs; None for a module, whose row is of the module alone
    custom_function: str | None = None  # whose backward takes the place of these slopes
    is_gated: bool = False

    def takes_in(self, later: Unmeasured) -> bool:
        """Whether a later call is part of it: yes in `relu(x) ** 2`, but not in `sigmoid(x).log()`."""
        return not self.is_gated and (
            self.function not in calls.ACTIVATIONS or later.function in calls.POWERS
        )

    def multiply(self, factors: Tensor, dtype: torch.dtype) -> None:
        """Make it the product of a gated block, where the outputs were cast to `dtype` first."""
        factors, product_type = factors.detach(), torch.promote_types(dtype, factors.dtype)
        self.outputs, self.is_gated = self.outputs.to(dtype).to(product_type).mul_(factors), True
        if self.slopes is not None:
            self.slopes = self.slopes.to(product_type).contiguous().mul_(factors)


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
        self._steps: Tags[Step] = Tags()
        self._waiting: dict[int, Measurement] = {}
        self._count = 0

    def before(self, call: Call) -> Step | None:
        """Measure the call if it is an activation. Pass what this returns to `after`."""
        if call.name == "glu":
            self._glu(call)
        if call.name not in calls.ELEMENTWISE or not (operands := _varying(call)):
            return None
        if operands[0] is not operands[-1] and not any(map(self._steps.get, operands)):
            return None  # as in a residual sum: they have no source in common, and neither is a gate
        steps = [self._step_of(tensor) for tensor in operands]
        if source := common_source(steps):
            step = Step.of(call, dict(zip(map(id, operands), steps)), source)
            self._classify(step, call, source, operands)
            return step
        self.end_formulas(operands)
        if self._waiting and call.name in calls.PRODUCTS:
            self._gate(operands, steps)
        return None

    def before_module(self, call: Call, name: str, function: str) -> Step:
        """Measure a call that is known to be an activation of its one tensor."""
        (x,) = call.tensors
        source = self._step_of(x)
        step = Step.of(call, {id(x): source}, source)
        found = self._measure(step, source, x, name, function, x)
        found.source = None
        return step

    def after(self, call: Call, result: Any, step: Step | None) -> None:
        """For every call that gives tensors. `step` is what `before` returned, if it was called."""
        if not step:
            self._use(call)
        if not isinstance(result, Tensor):
            for output in result:
                if isinstance(output, Tensor):
                    self._axes.follow(call, output)
            return
        self._axes.follow(call, result)
        if call.may_overwrite and (overwritten := self._steps.pop(result)):
            overwritten.value = None
        if step and step.depth < _LONGEST_FORMULA:
            step.value = result.detach()
            self._steps.set(result, step)

    def end_formulas(self, tensors: Sequence[Any]) -> None:
        """These go on into the network, so what made them was all one activation, as in `relu(x) ** 2`."""
        for tensor in tensors:
            if (step := self._steps.get(tensor)) and step.unmeasured and tensor.is_floating_point():
                self._end_formula(step, step.unmeasured, tensor)

    def finish(self) -> None:
        """At the end of a forward pass."""
        self._steps.clear()
        while self._waiting:
            self._deliver(self._waiting.pop(next(iter(self._waiting))))

    def _step_of(self, tensor: Tensor) -> Step:
        if not (step := self._steps.get(tensor)):
            units = self._axes.get(tensor)
            step = Step(tensor.detach(), follows_layer=bool(units and units.is_layer_output))
            self._steps.set(tensor, step)
        return step

    def _classify(self, step: Step, call: Call, source: Step, operands: list[Tensor]) -> None:
        """Measure the step now if it is an activation, or mark it if it may turn out to be part of one."""
        joins = _joins(call, operands, step)
        if joins and self._join(step, source, source.value, operands[-1]):
            return
        if call.name in calls.ACTIVATIONS:
            self._start_row(step, source, call.name, operands[-1])
        elif call.name in calls.ACTIVATIONS_AFTER_LAYERS and source.follows_layer:
            self._start_row(step, _layer_output(source), call.name, operands[-1])
        elif joins or call.name in calls.NONLINEAR or self._scales_formula(call, source):
            step.unmeasured = step.unmeasured or Unmeasured(call.name, enclosing_custom_function())
        else:
            step.is_output = source.is_output and call.name in calls.CASTS

    def _scales_formula(self, call: Call, source: Step) -> bool:
        """As the division in `x * relu6(x + 3) / 6` does."""
        if call.name not in calls.SCALINGS or not source.is_output:
            return False
        found = self._waiting.get(source.activations[-1])
        return bool(found and found.function.startswith(_FORMULA))

    def _end_formula(self, step: Step, unmeasured: Unmeasured, tensor: Tensor) -> None:
        found = None
        if not step.activations:
            if step.follows_layer:
                found = self._start_row(step, _layer_output(step), unmeasured.function, tensor)
        elif (last := self._waiting.get(step.activations[-1])) and last.source and last.takes_in(unmeasured):
            source = common_source([step, last.source]) or last.source
            found = self._join(step, source, last.inputs if source is last.source else source.value, tensor)
        step.unmeasured = None
        if found:
            found.custom_function = found.custom_function or unmeasured.custom_function

    def _start_row(self, step: Step, source: Step, function: str, like: Tensor) -> Measurement | None:
        x = source.value
        if x is None or source is step or not (x.is_floating_point() and like.is_floating_point()):
            return None
        if not (name := self._name_call(function)):
            return None
        is_whole = step.source is source and function in calls.ACTIVATIONS | calls.ACTIVATIONS_AFTER_LAYERS
        return self._measure(step, source, x, name, function if is_whole else _FORMULA + function, like)

    def _join(self, step: Step, source: Step, x: Tensor | None, like: Tensor) -> Measurement | None:
        """Measure the formula from `source` to `step`, in place of the waiting measurements inside it."""
        inside = [n for n in step.activations if n in self._waiting and n not in source.activations]
        if not inside or x is None or not x.is_floating_point():
            return None
        first, *_ = [self._waiting.pop(number) for number in inside]
        function = _FORMULA + first.function.removeprefix(_FORMULA)
        found = self._measure(step, source, x, first.name, function, like)
        found.custom_function = found.custom_function or first.custom_function
        return found

    def _measure(
        self, step: Step, source: Step, x: Tensor, name: str, function: str, like: Tensor
    ) -> Measurement:
        """`x` is the value of `source`, and `like` is one of the model's tensors with the same units."""
        units = self._axes.get(like)
        in_pieces = bool(step.call and step.call.splits_by_sample)
        measured = measure(partial(replay, step, source), x, in_pieces)
        found = Measurement(name, function, units and units.axis, *measured, source)
        found.custom_function = enclosing_custom_function()
        self._count += 1
        self._waiting[self._count] = found
        step.activations += (self._count,)
        step.is_output, step.follows_layer, step.unmeasured = True, False, None
        return found

    def _gate(self, operands: list[Tensor], steps: list[Step]) -> None:
        if len(operands) != 2 or not all(tensor.is_floating_point() for tensor in operands):
            return
        for gate, own, factors in zip(steps, operands, reversed(operands)):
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

    def _use(self, call: Call) -> None:
        """The call is no step of a formula, so the activations that went into it are complete."""
        for tensor in call.tensors:
            if not (step := self._steps.get(tensor)):
                continue
            if step.unmeasured and call.name not in calls.REDUCTIONS:
                self.end_formulas([tensor])
            for number in step.activations:
                if number in self._waiting:
                    self._deliver(self._waiting.pop(number))


def _joins(call: Call, operands: list[Tensor], step: Step) -> bool:
    """Whether the call makes one formula of its operands.

    A sum of activations stays several rows, unless a detach makes one term supply the slope of another.
    """
    return len(operands) > 1 and (call.name not in calls.SUMS or step.has_detach)


def _layer_output(step: Step) -> Step:
    """Where its formula starts: at the layer's output, or after a bias was added to that."""
    for earlier in step.lineage():
        is_biased = earlier.call and earlier.call.name in calls.SUMS and not earlier.unmeasured
        if is_biased or not earlier.source or earlier.source.value is None:
            break
    return earlier


def _varying(call: Call) -> list[Tensor]:
    """The operands that are not parameters or scalars, if they all have one shape."""
    tensors = call.tensors[:1] if call.name in calls.ACTIVATIONS or call.name in calls.CASTS else call.tensors
    tensors = [tensor for tensor in tensors if not isinstance(tensor, nn.Parameter) and tensor.ndim]
    return tensors if len(tensors) < 2 else _of_one_shape(tensors)


def _of_one_shape(tensors: list[Tensor]) -> list[Tensor]:
    if tensors[0].is_nested:
        return []
    tensors = [tensor for tensor in tensors if tensor.numel() > 1] or tensors
    return tensors if len({tensor.shape for tensor in tensors}) == 1 else []
