"""The figure of a comparison: the error, or with a format its size in ULPs."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from actcli.compute.compare.comparison import Finding, input_errors, trace_errors, window
from actcli.compute.compare.reference import Reference
from actcli.compute.compare.worst import Errors
from actcli.compute.figures.asked import ORDER_NAMES
from actcli.compute.figures.curves import POINTS, spaced, trace_out
from actcli.compute.figures.lines import trace_series
from actcli.compute.figures.thinning import DRAWN_WHOLE
from actcli.compute.grids import extent
from actcli.data import Kernel, Rows, Span, Trace, exact_decimal
from actcli.figure import Figure, Panel, Range, Series, Shade, View
from actcli.frontends.functions import AnyFunction, Function

Subject = AnyFunction | Kernel | Trace
_SLICES = 1500  # of a format's values, each drawn at its worst
_WIDE = 100  # beyond this, a linear axis would hide all but the ends


class _Heights:
    """Rows that are computed as they are drawn."""

    def __init__(
        self, shape: tuple[int, ...], reference: Reference, errors: Callable[[slice], Errors]
    ) -> None:
        self.shape, self.reference, self.errors = shape, reference, errors

    def __getitem__(self, rows: slice) -> np.ndarray:
        return _heights(self.errors(rows), self.reference)


def _heights(found: Errors, reference: Reference) -> np.ndarray:
    if not reference.dtype:
        return found.error
    return np.where(np.isfinite(found.error), found.sizes(reference.dtype)[2], np.nan)


def compare_figure(
    findings: Sequence[tuple[Subject, Finding]],
    reference: Reference,
    inputs: Sequence[Trace],
    cut: Span | None,
    view: View,
) -> Figure:
    """`cut` is the range that was given, which also cuts traces."""
    series: list[Series] = []
    mismatched: list[Range] = []
    span = _span([finding for _, finding in findings if finding.basis == "proof"])

    def add_points(label: str, x: Rows, errors: Callable[[slice], Errors], style: int) -> None:
        heights = _Heights(x.shape, reference, errors)
        is_short = math.prod(x.shape) <= DRAWN_WHOLE or reference.evaluator.has_vector
        points = Trace(label, x, heights[:] if is_short else heights, mode="markers")
        series.append(trace_series(points, style, extent(x) or (0, 1), view))

    for style, (subject, finding) in enumerate(findings):
        if finding.errors:
            found = finding.errors()
            series.append(
                Series(finding.label, *_at_worst(found.x, _heights(found, reference)), "line", style)
            )
            mismatched += _runs(found.x, np.isinf(found.error))
        elif isinstance(subject, Trace):
            add_points(subject.name, subject.x, partial(_of_trace, subject, reference, cut), style)
        elif span and isinstance(subject, Function):
            series.append(_curve(subject, reference, span, view)._replace(style=style))
        else:
            for trace in inputs:
                add_points(finding.label, trace.inputs, partial(_of_inputs, subject, reference, trace), style)
    title = f"error of {ORDER_NAMES[reference.order]} against {reference.function.label}"
    unit = f"\nin {reference.dtype.name} ULPs" if reference.dtype else ""
    is_swept = any(finding.errors and max(map(abs, finding.ends)) > _WIDE for _, finding in findings)
    is_tall = bool(unit) and any(finding.worst.ulps.size > _WIDE for _, finding in findings)
    panel = Panel(
        series,
        y_label=title + unit,
        x_limits=span if all(finding.basis == "proof" for _, finding in findings) else None,
        shade=Shade("NaN or infinite", mismatched) if mismatched else None,
        x_scale="symlog" if is_swept else "linear",
        y_scale="symlog" if is_tall else "linear",
        y_linear_below=1 if is_tall else None,
        remark="\n".join(_worst_ulp(finding) for _, finding in findings[:3] if finding.worst.ulps.size > 0),
    )
    return Figure([panel], 1, view)


def _worst_ulp(finding: Finding) -> str:
    """An axis of 80 decades does not show where it is."""
    return f"{finding.label}: worst {finding.worst.ulps.size:.3g} ULP at x = {finding.worst.ulps.x:.6g}"


def _of_trace(trace: Trace, reference: Reference, cut: Span | None, rows: slice) -> Errors:
    return trace_errors(trace, rows, reference, cut)[0]


def _of_inputs(subject: AnyFunction | Kernel, reference: Reference, trace: Trace, rows: slice) -> Errors:
    return input_errors(subject, reference, trace.inputs[rows])


def _span(proved: Sequence[Finding]) -> Range | None:
    """The range, with an infinite end moved in as far as leaves the largest errors in sight."""
    if not proved:
        return None
    lo, hi = proved[0].ends
    start, stop = map(float, window((exact_decimal(lo), exact_decimal(hi))))
    peaks = [1.25 * x for finding in proved if math.isfinite(x := finding.worst.absolute.x)]
    return max(lo, min([start, *peaks])), min(hi, max([stop, *peaks]))


def _curve(function: Function, reference: Reference, span: Range, view: View) -> Series:
    def errors(x: np.ndarray) -> np.ndarray:
        return reference.of_function(function, x).error.reshape(x.shape)

    assert reference.tree
    curve = trace_out(errors, [function.tree, reference.tree], spaced(span, POINTS, view), view)
    return Series(function.label, curve.x, curve.y)


def _at_worst(x: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.where(np.isfinite(heights), abs(heights), -1)
    # The few subnormal values next to 0 take up decades of the axis, so the slices narrow towards it.
    steps = np.append(0, 2 ** np.arange(12))
    near_zero = np.searchsorted(x, 0) + np.concatenate([-steps, steps])
    cuts = np.union1d(np.linspace(0, len(x), _SLICES + 1).astype(int), near_zero)
    slices = np.split(np.arange(len(x)), cuts[(cuts > 0) & (cuts < len(x))])
    places = np.array([each[sizes[each].argmax()] for each in slices])
    return x[places], np.where(sizes[places] < 0, np.nan, heights[places])


def _runs(x: np.ndarray, marked: np.ndarray) -> list[Range]:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    return [(float(x[start]), float(x[stop - 1])) for start, stop in edges.reshape(-1, 2)[:_SLICES]]
