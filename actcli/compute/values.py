"""Functions and their derivatives on arrays, in the precision that the user asked for."""

import math
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from actcli.data import TASK, Trace, row_blocks
from actcli.errors import Error
from actcli.formula.floats.evaluate import DIGITS, Goal, evaluate
from actcli.formula.floats.formats import FLOAT64, MOST_BITS, Format, is_undecided
from actcli.formula.tree import Node
from actcli.frontends.functions import AnyFunction, Function, VectorFunction
from actcli.wording import option

PREFIXES = ("", "d_", "d2_")
_LEAST_BLOCK = 4096  # values: below this, calling numpy costs more than its work


class Precision(NamedTuple):
    """How a function is rounded. By default it is not, and its values are right to 12 digits."""

    dtype: Format | None = None  # of the input, the result, and each step between
    exact: bool = False  # no step is rounded, but only the true result
    inner: Format | None = None  # of the steps, if only the input and the result are in `dtype`

    @property
    def rounding(self) -> Format | None:
        return self.dtype or (FLOAT64 if self.exact else None)

    def inputs(self, x: np.ndarray) -> np.ndarray:
        return self.dtype.round(x) if self.dtype else x


def _stepwise(typed: tuple[Node, ...], precision: Precision) -> Callable[[np.ndarray], list[np.ndarray]]:
    from actcli.formula.floats.brackets import Bracketed

    assert precision.dtype
    return Bracketed(typed, precision.dtype, precision.inner)


def kernel(function: Function, precision: Precision, order: int = 0) -> Callable[[np.ndarray], np.ndarray]:
    """For sweeps: from a vector of finite values of `precision.dtype` to the results, of its `storage` type.

    They equal an Evaluator's, but a zero may have a sign. Do not write to them: they may be the input.
    """
    storage = (precision.dtype or FLOAT64).storage
    if order:
        evaluator = Evaluator([function], order, precision, explains=False)
        return lambda x: evaluator(x)[0][order].astype(storage)
    if precision.exact:
        return lambda x: evaluate((function.tree,), x, (Goal(precision.rounding),))[0].astype(storage)
    steps = _stepwise((function.typed,), precision)
    return lambda x: steps(x)[0]


def _with_derivatives(functions: list[Function], order: int, as_typed: bool) -> tuple[Node, ...]:
    trees = tuple(function.typed if as_typed else function.tree for function in functions)
    if not order:
        return trees
    from actcli.formula.derivative import derivatives

    return tuple(derivative for tree in trees for derivative in derivatives(tree, order))


class Evaluator:
    """Computes some functions and their derivatives on arrays. It is made once, and called from any thread.

    Args:
        functions: what to compute.
        order: the highest derivative that is wanted.
        precision: how the functions are rounded.
        saturation: if given, slopes are only right enough to tell whether their size is below this.
        explains: whether to count the NaN results by their causes, for `missing`.
    """

    def __init__(
        self,
        functions: Sequence[AnyFunction],
        order: int = 0,
        precision: Precision = Precision(),  # noqa: B008
        saturation: float | None = None,
        explains: bool = True,
    ) -> None:
        self.functions, self.order, self.precision = functions, order, precision
        self.stepwise = precision.dtype is not None and not precision.exact
        scalar = [function for function in functions if isinstance(function, Function)]
        self.has_vector = len(scalar) < len(functions)
        if self.has_vector and order > 1:
            raise Error(
                f"a vector function has no {option('derivative', 2)}.",
                f"Use {option('derivative', 1)}, which gives its Jacobian's diagonal.",
            )
        self.trees = _with_derivatives(scalar, order, self.stepwise)
        goal = Goal(precision.rounding)
        slope_goal = Goal(threshold=saturation) if goal == DIGITS else goal
        self.goals = (goal, *[slope_goal] * order) * len(scalar)
        self._steps = _stepwise(self.trees, precision) if self.stepwise else None
        # By label, cause and thread. Each thread adds to entries of its own, so no lock is needed.
        self._missing: Counter[tuple[str, str, int]] | None = Counter() if explains else None

    @property
    def labels(self) -> list[str]:
        return [function.label for function in self.functions]

    def blocks(self, trace: Trace, values: int = TASK) -> list[slice]:
        """The trace's rows, split into tasks. With many outputs they are shorter, to keep memory constant."""
        if self.has_vector and not trace.is_matrix:
            return [slice(0, trace.x.shape[0])]
        share = 1 + len(self.functions) * (self.order + 1) // 4
        return row_blocks(trace.x, max(values // share, _LEAST_BLOCK))

    def inputs(self, x: np.ndarray, label: str = "x") -> np.ndarray:
        """Rounded to the dtype. In one that has no infinity, those that overflow are NaN, and are counted."""
        dtype, rounded = self.precision.dtype, self.precision.inputs(x)
        if dtype and math.isnan(dtype.overflow):
            self._note(label, f"too large for {dtype.name}", np.isnan(rounded) & ~np.isnan(x))
        return rounded

    def __call__(self, x: np.ndarray) -> list[list[np.ndarray]]:
        """For each function, its value and derivatives, in float64."""
        count = self.order + 1
        if not x.size:
            return [[np.empty(x.shape) for _ in range(count)] for _ in self.functions]
        x = self.inputs(x)
        flat, results = self._of_trees(x.ravel()), []
        for function in self.functions:
            if isinstance(function, VectorFunction):
                results.append(self._vector(function, x))
            else:
                own, flat = flat[:count], flat[count:]
                self._finish(function, x.ravel(), own)
                results.append([values.reshape(x.shape) for values in own])
        return results

    def _of_trees(self, x: np.ndarray) -> list[np.ndarray]:
        if not self._steps:
            return evaluate(self.trees, x, self.goals)
        with np.errstate(all="ignore"):  # adding 0 drops the sign of a zero
            return [np.add(y, 0.0, dtype=np.float64) for y in self._steps(x)]

    def _finish(self, function: Function, x: np.ndarray, results: list[np.ndarray]) -> None:
        """Mend in place the slopes that the chain rule gets wrong, and count the NaNs."""
        if self.order and not self.stepwise:
            from actcli.formula.floats.slopes import mend_slopes

            for order in range(1, len(results)):
                mend_slopes(function.tree, order, x, results[0], results[order], self.goals[order])
        if any(math.isnan(values.min()) for values in results):
            with np.errstate(all="ignore"):
                self._explain(function, x, results)

    def _explain(self, function: Function, x: np.ndarray, results: list[np.ndarray]) -> None:
        """Count each NaN under its cause."""
        undefined = np.isnan(results[0])
        if self._missing is not None:
            places = undefined & ~np.isnan(x)
            for cause, mask in self._causes(function, x[places], results[0][places]):
                self._note(function.label, cause, mask)
        for order, slopes in enumerate(results[1:], 1):
            lacking = np.isnan(slopes) & ~undefined
            self._note(PREFIXES[order] + function.label, "with a value, but no slope found", lacking)
            slopes[undefined] = np.nan

    def _causes(self, function: Function, x: np.ndarray, values: np.ndarray) -> list[tuple[str, np.ndarray]]:
        dtype = self.precision.dtype
        true = evaluate((function.tree,), x)[0] if dtype else values
        undecided = is_undecided(values) | is_undecided(true)
        lacking = np.isnan(true) & ~undecided
        causes = [
            (f"not settled by {MOST_BITS:,} bits of precision", undecided),
            ("outside the domain", lacking & np.isfinite(x)),
            ("at infinity, with no limit established", lacking & np.isinf(x)),
        ]
        if dtype:
            causes.append((self._rounding_cause(), ~(lacking | undecided)))
        return causes

    def _rounding_cause(self) -> str:
        """Why a result is NaN in the format, though the real function has a value."""
        rounding = self.precision.inner or self.precision.dtype
        assert rounding
        cause = "on which a step overflows or is undefined" if self.stepwise else "whose result overflows"
        return f"{cause} in {rounding.name}"

    def _vector(self, function: VectorFunction, x: np.ndarray) -> list[np.ndarray]:
        from actcli.compute.vectors import evaluate_vector

        rows = x.reshape(-1, x.shape[-1] if x.ndim else 1)
        results = evaluate_vector(function, rows, self.order, self.precision.rounding)
        if function.written and self.stepwise:
            results[0] = self._as_written(function.written, rows)
            for slopes in results[1:]:
                slopes[np.isnan(results[0])] = np.nan
            lost = np.isnan(results[0]) & ~np.isnan(rows).any(axis=1, keepdims=True)
            self._note(function.label, self._rounding_cause(), lost)
        elif np.isnan(results[0][:, 0]).any():
            cause = "in a fully masked row" + (", or one outside the domain" if function.inner else "")
            lost = np.isnan(results[0]) & ~np.isnan(rows).any(axis=1, keepdims=True)
            self._note(function.label, cause, lost)
        return [values.reshape(x.shape) for values in results]

    def _as_written(self, typed: Node, rows: np.ndarray) -> np.ndarray:
        """A softmax that was written out is rounded step by step, so it overflows where the code does."""
        from actcli.formula.floats.stepwise import Stepwise

        assert self.precision.dtype
        steps = Stepwise((typed,), self.precision.dtype, self.precision.inner, row_length=rows.shape[1])
        return np.add(steps(rows.ravel())[0], 0.0, dtype=np.float64).reshape(rows.shape)

    def _note(self, label: str, cause: str, mask: np.ndarray) -> None:
        if self._missing is not None and (count := np.count_nonzero(mask)):
            self._missing[label, cause, threading.get_ident()] += int(count)

    def missing(self) -> dict[tuple[str, str], int]:
        """How many results so far are NaN, by function and cause."""
        totals: Counter[tuple[str, str]] = Counter()
        for (label, cause, _), count in sorted((self._missing or {}).items()):
            totals[label, cause] += count
        return dict(totals)
