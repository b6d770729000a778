"""glu and its relatives, which split the last axis into a gate and its factors."""

from dataclasses import replace

import numpy as np

from actcli.compute.gating import multiplied
from actcli.compute.values import Evaluator, Precision
from actcli.data import Trace
from actcli.errors import Error, excerpt
from actcli.frontends.functions import AnyFunction, VectorFunction, bind


def gated_values(function: VectorFunction, x: np.ndarray, order: int, precision: Precision) -> np.ndarray:
    """The values or a derivative of glu or a relative. Their last axis is half as long as that of x."""
    halves = _halves(x.shape, function, "x")
    gate, factors = (precision.inputs(x[..., half]) for half in halves)
    return multiplied(Evaluator([gate_of(function)], order, precision), gate, factors)[0][-1]


def gate_of(function: VectorFunction) -> AnyFunction:
    """The function of one variable that it applies to the gate, such as silu for swiglu."""
    return bind([[function.kind.gate]], {}, {})[0][0]._replace(label=function.label)


def _halves(shape: tuple[int, ...], function: VectorFunction, name: str) -> tuple[slice, slice]:
    """The gate's half of the last axis, and the other half."""
    width = shape[-1] if shape else 1
    if width % 2:
        raise Error(
            f"{function.label} splits the last axis in halves, and that of {name} has length {width:,}.",
            "Give an even number of values.",
        )
    first, second = slice(width // 2), slice(width // 2, None)
    return (first, second) if function.gate_first else (second, first)


def halved(trace: Trace, function: VectorFunction) -> Trace:
    """The gate's half as the inputs, with the other half as their factors."""
    from actcli.inputs.stored import StoredArray

    rows = trace.inputs
    if not isinstance(rows, StoredArray):
        rows = StoredArray.of(rows[0 : rows.shape[0]].reshape(trace.shape))
    gate, other = _halves(rows.stored_shape, function, excerpt(trace.name))
    shape = (*rows.stored_shape[:-1], rows.stored_shape[-1] // 2)

    def part(half: slice) -> StoredArray:
        return replace(rows, whole=lambda: rows.whole()[..., half], stored_shape=shape)

    labels = trace.labels if trace.is_matrix or trace.labels is None else trace.labels[gate]
    return Trace(trace.name, part(gate), labels=labels, stored_shape=shape, times=part(other))
