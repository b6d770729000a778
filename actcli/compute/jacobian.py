"""The whole Jacobian of a vector function, as a table with a row for each output and input.

Off the diagonal, the slope of output i by logit j is -g[i]*g[j]/sum(g), where g is p for softmax, sqrt(p)
for entmax15, and 1 on the support for sparsemax. For log_softmax it is -p[j]. Nothing cancels in those.
The diagonal can cancel, and comes from `evaluate_vector`.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from actcli import caps
from actcli.compute.listing import need_every_logit
from actcli.compute.vectors import evaluate_vector
from actcli.data import TASK, Trace, is_gap
from actcli.errors import Error
from actcli.formula.floats.slopes import true_slopes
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

    def entries(self, outputs: range) -> np.ndarray:
        """By vector, output and input."""
        left, right, rate = self.left[:, outputs, None], self.right[:, None], self.rate[:, None]
        entries = np.where((left == 0) | (right == 0), 0, left * rate * right)
        if self.logs:
            logs = self.logs[0][:, outputs, None] + self.logs[1][:, None]
            sizes = np.where((logs == -np.inf) & ~np.isnan(rate), 0, np.exp(logs + np.log(abs(rate))))
            entries = np.where((left < _FAINT) | (right < _FAINT), np.copysign(sizes, rate), entries)
        entries[:, range(len(outputs)), outputs] = self.diagonal[:, outputs]
        return entries + 0.0


def _factors(function: VectorFunction, rows: np.ndarray) -> _Factors:
    kind = function.kind
    values, diagonal = evaluate_vector(function, rows, 1, None)
    rate = -kind.sign * true_slopes(function.inner or X, rows) / function.temperature
    if kind.is_sparse:
        g = _sparse_weights(function, values, diagonal)
        return _Factors(diagonal, g, np.where(g == 0, 0, g / g.sum(axis=1, keepdims=True)), rate, None)
    p = np.exp(values) if kind.logarithm else values
    logs = None
    if function.temperature and (p < _FAINT).any():
        log_p = values if kind.logarithm else _log_probabilities(function, rows)
        logs = (np.zeros(rows.shape) if kind.logarithm else log_p), log_p
    return _Factors(diagonal, np.ones(rows.shape) if kind.logarithm else p, p, rate, logs)


def _sparse_weights(function: VectorFunction, values: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
    if function.kind.name == "hardmax":
        return 0 * values
    in_support = (values > 0) | (abs(diagonal) > 0)  # a share that is too small for a float still has a slope
    return np.where(np.isnan(values), np.nan, values ** (1 - 1 / function.kind.power) * in_support)


def _log_probabilities(function: VectorFunction, rows: np.ndarray) -> np.ndarray:
    row = catalogue.lookup("log_softmax")
    assert row
    inner = function.inner if function.sign > 0 else -(function.inner or X)
    return evaluate_vector(function._replace(row=row, inner=inner), rows, 0, None)[0]


class _Jacobians:
    """Those of one trace, in blocks. A matrix has a Jacobian for each of its rows."""

    def __init__(self, functions: Sequence[VectorFunction], trace: Trace) -> None:
        self.functions, self.trace = functions, trace
        self.vectors, self.width = trace.inputs.shape if trace.is_matrix else (1, *trace.inputs.shape)
        self.factors = lru_cache(maxsize=2)(self._factors)  # a long vector takes many blocks

    def _factors(self, vectors: range) -> list[_Factors]:
        part = slice(vectors.start, vectors.stop)
        inputs = self.trace.inputs[part if self.trace.is_matrix else slice(0, self.width)]
        need_every_logit(self.trace, part, is_gap(inputs))
        return [_factors(function, np.atleast_2d(inputs)) for function in self.functions]

    def blocks(self, leading: Sequence[str]) -> list[Callable[[], Block]]:
        """Each starts with these columns, and goes on with one for each function."""
        parts = product(_split(self.vectors, TASK // self.width**2), _split(self.width, TASK // self.width))
        return [partial(self._block, leading, vectors, outputs) for vectors, outputs in parts]

    def _block(self, leading: Sequence[str], vectors: range, outputs: range) -> Block:
        with np.errstate(all="ignore"):
            entries = [factors.entries(outputs).ravel() for factors in self.factors(vectors)]
        grid = np.meshgrid(vectors, outputs, np.arange(self.width), indexing="ij")
        places = dict(zip(_LEADING, [self.trace.name, *map(np.ravel, grid)]))
        return [*(places[name] for name in leading), *entries]


def jacobian_table(functions: Sequence[VectorFunction], traces: Sequence[Trace]) -> Table:
    """The columns are `trace` and `row` where those tell anything, `output`, `input`, and the functions."""
    jacobians = [_Jacobians(functions, trace) for trace in traces]
    count = sum(of_trace.vectors * of_trace.width**2 for of_trace in jacobians)
    if count > caps.POINTS:
        raise Error(f"that makes {count:,} rows, and the limit is {caps.POINTS:,}.", "Give fewer logits.")
    leading = ["output", "input"]
    if any(trace.is_matrix for trace in traces):
        leading.insert(0, "row")
    if len(traces) > 1:
        leading.insert(0, "trace")
    blocks = [block for of_trace in jacobians for block in of_trace.blocks(leading)]
    return Table([*leading, *map(_column_name, functions)], blocks, count)


def _column_name(function: VectorFunction) -> str:
    return f"{function.label}_" if function.label in _LEADING else function.label


def _split(count: int, most: int) -> list[range]:
    step = max(most, 1)
    return [range(start, min(start + step, count)) for start in range(0, count, step)]
