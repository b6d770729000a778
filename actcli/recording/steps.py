"""Remember how tensors were made from one another elementwise, so that a formula can be run again.

That is what tells `x * sigmoid(1.702 * x)`, one activation of x, from a gate that multiplies another tensor.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor

from actcli.recording.calls import Call


class Unmeasured(NamedTuple):
    """A call that will be part of an activation, unless its result only goes into a statistic."""

    function: str
    custom_function: str | None  # the autograd.Function that it ran in


@dataclass(eq=False, slots=True)
class Step:
    """A tensor, as an elementwise function of an earlier one. One with no `call` starts a formula."""

    value: Tensor | None  # None once the model has overwritten it
    follows_layer: bool  # its formula starts at a layer's output, and has no activation yet
    call: Call | None = None  # with steps in place of the tensors that vary
    source: Step | None = None  # the latest step that all the operands are functions of
    depth: int = 0  # how many steps lie between it and the start
    has_detach: bool = False
    activations: tuple[int, ...] = ()  # the numbers of the measurements that it was made from
    is_output: bool = False  # it is the output of the last of those, perhaps cast
    unmeasured: Unmeasured | None = None  # the first such call since that measurement

    @staticmethod
    def of(call: Call, operands: dict[int, Step], source: Step) -> Step:
        """`operands` has the step of each tensor that varies, by the tensor's id."""
        step = Step(None, source.follows_layer, call.with_arguments(operands), source)
        step.has_detach = call.name == "detach"
        for operand in operands.values():
            step.depth = max(step.depth, operand.depth + 1)
            step.has_detach |= operand.has_detach
            step.unmeasured = step.unmeasured or operand.unmeasured
            if operand.activations:
                step.activations = tuple(sorted({*step.activations, *operand.activations}))
        return step

    def lineage(self) -> Iterator[Step]:
        """Itself, its source, the source of that, and so on."""
        step: Step | None = self
        while step:
            yield step
            step = step.source


def common_source(steps: Sequence[Step]) -> Step | None:
    """The latest step that all of these are functions of."""
    common: Step | None = steps[0]
    other: Step | None
    for other in steps[1:]:
        while common and other and common is not other:
            if common.depth > other.depth:
                common = common.source
            else:
                other = other.source
        if not other:
            return None
    return common


def replay(last: Step, source: Step, x: Tensor) -> Tensor:
    """The value that `last` has when `source` is x. No tensor is overwritten."""
    return _value(last, {source: x})


def _value(step: Step, values: dict[Step, Tensor]) -> Tensor:
    def argument(given: Any) -> Any:
        if isinstance(given, Step):
            value = _value(given, values)
            return value.clone() if call.may_overwrite else value
        return given.detach().clone() if isinstance(given, Tensor) else given

    if step not in values:
        assert step.call
        call = step.call
        values[step] = call.run(argument)
    return values[step]
