"""Remember how tensors were made from one another elementwise, so that a formula can be run again.

That is what tells `x * sigmoid(1.702 * x)`, one activation of x, from a gate that multiplies another tensor.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from torch import Tensor

from actcli.recording.calls import Call


@dataclass(eq=False, slots=True)
class Step:
    """A tensor, as an elementwise function of an earlier one. One with no `call` starts a formula."""

    value: Tensor | None  # None once the model has overwritten it
    call: Call | None = None  # with steps in place of the tensors that vary
    source: Step | None = None  # the latest step that all those are functions of
    follows_layer: bool = False  # its formula starts at a layer's output
    has_detach: bool = False
    depth: int = 0  # how many steps lie between it and the start
    latest_activation: int = 0  # the number of the last measurement that it depends on

    def lineage(self) -> Iterator[Step]:
        """Itself, its source, the source of that, and so on."""
        step: Step | None = self
        while step:
            yield step
            step = step.source


def common_source(steps: Sequence[Step]) -> Step | None:
    """The latest step that all of these are functions of."""
    if len(steps) == 1:
        return steps[0]
    others = [set(step.lineage()) for step in steps[1:]]
    return next((step for step in steps[0].lineage() if all(step in other for other in others)), None)


def replay(last: Step, source: Step, x: Tensor) -> Tensor:
    """The value that `last` has when `source` is x. No tensor is overwritten."""
    values = {source: x}

    def argument(may_overwrite: bool, given: Any) -> Any:
        if isinstance(given, Step):
            return value(given).clone() if may_overwrite else value(given)
        return given.detach().clone() if isinstance(given, Tensor) else given

    def value(step: Step) -> Tensor:
        if step not in values:
            assert step.call
            values[step] = step.call.with_arguments(partial(argument, step.call.may_overwrite)).run()
        return values[step]

    return value(last)
