"""The whole Jacobian of a vector function, as a table with a row for each output and input.

Off the diagonal, the slope of output i by logit j is -g[i]*g[j]/sum(g), where g is p for softmax, sqrt(p)
for entmax15, and 1 on the support for sparsemax. For log_softmax it is -p[j]. Nothing cancels in those.
The diagonal can cancel, and comes from `evaluate_vector`.
"""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from actcli import caps
from actcli.compute.listing import need_every_logit
from actcli.compute.vectors import evaluate_vector
from actcli.data import TASK, Trace, is_gap
from actcli.errors import Error
from actcli.formula.derivative import derivative
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.tree import X
from actcli.frontends.formula import catalogue
from actcli.frontends.functions import VectorFunction
from actcli.results.tables import Block, Table

_FAINT = 1e-290  # a smaller probability may have lost digits, which a steep logit would bring into sight
_LEADING = ("trace", "row", "output", "input")


class _Factors(NamedTuple):
    """Off the diagonal, the slope of output i by input j is left[i]*right[j]*rate[j], in each vector."""

    diagonal: np.ndarray
    left: np.ndarray
    right: np.ndarray
    rate: np.ndarray
    logs: tuple[np.ndarray, np.ndarray] | None  # of left and right, if some of those are faint

    def entries(self, outputs: slice) -> np.ndarray:
        """By vector, output and input."""
        left, right, rate = self.left[:, outputs, None], self.right[:, None], self.rate[:, None]
        entries = np.where((left == 0) | (right == 0), 0, left * rate * right)
        if self.logs:
            sizes = np.exp(self.logs[0][:, outputs, None] + self.logs[1][:, None] + np.log(abs(rate)))
            entries = np.where((left < _FAINT) | (right < _FAINT), np.copysign(sizes, rate), entries)
        places = np.arange(self.left.shape[1])[outputs]
        entries[:, np.arange(len(places)), places] = self.diagonal[:, outputs]
        return entries + 0.0


def _factors(function: VectorFunction, rows: np.ndarray) -> _Factors:
    kind = function.kind
    values, diagonal = evaluate_vector(function, rows, 1, None)
    slopes = evaluate((derivative(function.inner or X),), rows)[0]
    rate = -kind.sign * slopes / function.temperature
    if kind.is_sparse:
        g = np.zeros(rows.shape) if kind.name == "hardmax" else values ** (1 - 1 / kind.power) * (values > 0)
        return _Factors(diagonal, g, np.where(g == 0, 0, g / g.sum(axis=1, keepdims=True)), rate, None)
    p = np.exp(values) if kind.logarithm else values
    logs = None
    if function.temperature and (p < _FAINT).any():
        log_p = values if kind.logarithm else _log_probabilities(function, rows)
        logs = (np.zeros(rows.shape) if kind.logarithm else log_p), log_p
    return _Factors(diagonal, np.ones(rows.shape) if kind.logarithm else p, p, rate, logs)


def _log_probabilities(function: VectorFunction, rows: np.ndarray) -> np.ndarray:
    row = catalogue.lookup("log_softmax")
    assert row
    inner = function.inner if function.sign > 0 else -(function.inner or X)
    return evaluate_vector(function._replace(row=row, inner=inner), rows, 0, None)[0]


def jacobian_table(functions: Sequence[VectorFunction], traces: Sequence[Trace]) -> Table:
    """A matrix has a Jacobian for each of its rows."""
    shapes = [trace.inputs.shape if trace.is_matrix else (1, *trace.inputs.shape) for trace in traces]
    count = sum(vectors * width**2 for vectors, width in shapes)
    if count > caps.POINTS:
        raise Error(f"that makes {count:,} rows, and the limit is {caps.POINTS:,}.", "Give fewer logits.")
    wanted = [len(traces) > 1, any(trace.is_matrix for trace in traces), True, True]

    @lru_cache(maxsize=2)  # a long vector takes many blocks
    def factors(place: int, first: int, last: int) -> list[_Factors]:
        trace = traces[place]
        rows = trace.inputs[first:last] if trace.is_matrix else trace.inputs[0 : shapes[place][1]][None]
        need_every_logit(trace, slice(first, last), is_gap(rows if trace.is_matrix else rows[0]))
        return [_factors(function, rows) for function in functions]

    def block(place: int, vectors: range, outputs: range) -> Block:
        with np.errstate(all="ignore"):
            found = factors(place, vectors.start, vectors.stop)
            entries = [factor.entries(slice(outputs.start, outputs.stop)).ravel() for factor in found]
        grid = np.meshgrid(vectors, outputs, range(shapes[place][1]), indexing="ij")
        leading = [traces[place].name, *(axis.ravel() for axis in grid)]
        return [*(column for column, is_wanted in zip(leading, wanted) if is_wanted), *entries]

    blocks = [
        partial(block, place, vectors, outputs)
        for place, (vector_count, width) in enumerate(shapes)
        for vectors in _split(vector_count, TASK // width**2)
        for outputs in _split(width, TASK // width)
    ]
    labels = [
        f"{function.label}_" if function.label in _LEADING else function.label for function in functions
    ]
    return Table([*(name for name, is_wanted in zip(_LEADING, wanted) if is_wanted), *labels], blocks, count)


def _split(count: int, most: int) -> list[range]:
    step = max(most, 1)
    return [range(start, min(start + step, count)) for start in range(0, count, step)]
