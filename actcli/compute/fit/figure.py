"""The figure of a fit: its error, over the scatter that rounding adds."""

import numpy as np

from actcli.compute.fit.approximation import Approximation
from actcli.compute.fit.code import as_it_runs
from actcli.compute.fit.target import Ends, Target
from actcli.figure import Figure, Panel, Series, View
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.stepwise import Stepwise

_WIDEST = 50  # a slow tail's clamp is so far out that all else would be hidden


def fit_figure(found: Approximation, target: Target, span: Ends, view: View) -> Figure:
    lo, hi = found.ends
    margin = (hi - lo) / 5
    lo, hi = (
        span[0] if np.isfinite(span[0]) else max(lo - margin, min(hi, 0) - _WIDEST),
        span[1] if np.isfinite(span[1]) else min(hi + margin, max(lo, 0) + _WIDEST),
    )

    @np.errstate(all="ignore")  # at a shared zero, the curve has a gap
    def measured(x: np.ndarray, errors: np.ndarray) -> np.ndarray:
        return errors / target(x) if target.is_relative else errors

    x = np.linspace(lo, hi, 3000)
    series = [Series("the formula", x, measured(x, evaluate((found.tree - target.tree,), x)[0]))]
    if target.dtype:
        x = np.unique(target.dtype.round(x))
        kernel = Stepwise((as_it_runs(found.guarded, target.dtype),), target.dtype)
        errors = measured(x, kernel(x)[0] - target(x))
        series.insert(0, Series(f"run in {target.dtype.name}", x, errors, "dots", style=1))
    label = "relative error" if target.is_relative else "error"
    return Figure(
        [Panel(series, f"{target.label}: {found.shape}", y_label=label, x_limits=(lo, hi))], 1, view
    )
