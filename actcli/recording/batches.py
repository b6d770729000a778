"""Turn a measurement into the numpy arrays that a summary tallies."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from actcli.recording.activations import Measurement
from actcli.results.summaries import Batch, Remark


def as_batch(
    found: Measurement, saturation: float, unit_axis: int | None, remark: Callable[[Remark, str], None]
) -> Batch:
    """`unit_axis` is the user's, and `remark` is told what a reader of this row should know."""
    axis, saturated = _axis(found, unit_axis, remark), None
    if found.custom_function:
        remark(Remark.CUSTOM_BACKWARD, f"{found.name} in {found.custom_function}")
    elif found.slopes is None:
        remark(Remark.NO_SLOPES, found.name)
    else:
        saturated = _is_below(np.abs(_box(found.slopes, axis)), saturation)
    if found.is_gated:
        remark(Remark.GATED, found.name)
    return Batch(found.name, found.function, _box(found.inputs, axis), _box(found.outputs, axis), saturated)


def _axis(found: Measurement, unit_axis: int | None, remark: Callable[[Remark, str], None]) -> int | None:
    dimensions = found.inputs.ndim
    for axis in (found.axis, unit_axis):
        if axis is not None and -dimensions <= axis < dimensions:
            return axis % dimensions
    if dimensions > 2:
        remark(Remark.AXIS_GUESSED, found.name)
    return {0: None, 1: None, 2: 1, 3: 2}.get(dimensions, 1)


def _is_below(values: np.ndarray, limit: float) -> np.ndarray:
    """Exact, although the limit is rounded to the values' type, which is quicker than widening them."""
    rounded = values.dtype.type(limit)
    return values <= rounded if float(rounded) < limit else values < rounded


def _box(tensor: Tensor, axis: int | None) -> np.ndarray:
    """In main memory, with the units on the middle of three axes. No axis means one unit."""
    array = (tensor if tensor.dtype == torch.float64 else tensor.cpu().float()).numpy(force=True)
    if axis is None:
        return array.reshape(1, 1, -1)
    return array.reshape(math.prod(array.shape[:axis]), array.shape[axis], -1)
