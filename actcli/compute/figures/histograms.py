"""Recorded inputs as a histogram, under a function's curve."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actcli.compute.figures.asked import ORDER_NAMES, PlotOptions
from actcli.compute.figures.curves import function_curve, padded, spaced
from actcli.compute.figures.outliers import bulk, masked
from actcli.compute.grids import extent
from actcli.compute.values import Precision
from actcli.data import Rows, Trace, row_blocks
from actcli.figure import Panel, Range, Series, Shade, View
from actcli.frontends.functions import Function
from actcli.parallel import in_order

_BINS = 80
_SAMPLED_BLOCKS, _SAMPLE = 12, 10_000  # the blocks that set the axis, and the values drawn from each


class _Histogram(NamedTuple):
    span: Range
    x: np.ndarray  # the corners of the bins
    counts: np.ndarray
    remark: str


def shared_span(traces: Sequence[Trace], asked: PlotOptions) -> Range | None:
    """One x axis that holds the bulk of every trace, so that layers can be compared."""
    if len(traces) < 2 or asked.span:
        return None
    spans = [span for trace in traces if (span := _own_span(trace.x, extent(trace.x), asked))]
    return (min(low for low, _ in spans), max(high for _, high in spans)) if spans else None


def histogram_panels(
    trace: Trace, functions: Sequence[Function], asked: PlotOptions, named: bool, span: Range | None = None
) -> list[list[Panel]]:
    """For each function, a panel per order of derivative. `span` is the x axis, if it is shared."""
    found, name = _histogram(trace.x, asked, span), asked.layout.x or "x"
    frame = Panel([], trace.name, x_label=name, x_limits=found.span, remark=found.remark)
    if not functions:
        limits = (0.5 if asked.view.log_y else 0, max(found.counts.max(), 1) * 1.05)
        return [
            [
                frame._replace(
                    series=[Series("", found.x, found.counts, "area")], y_label="count", y_limits=limits
                )
            ]
        ]
    rows = []
    for function in functions:
        title, label = function.label, ""
        if named and len(functions) > 1:
            title = f"{trace.name}: {function.label}"
        elif named:
            title, label = trace.name, function.label
        frame = frame._replace(title=title, shade=_saturated(function, found.span, asked))
        rows.append([_under_curve(frame, found, function, label, n, asked) for n in range(asked.order + 1)])
    return rows


def _under_curve(
    frame: Panel, found: _Histogram, function: Function, label: str, order: int, asked: PlotOptions
) -> Panel:
    curve, view = asked.curve(function, order, found.span), asked.view
    lo, hi = view.y_limits or (curve.bulk if view.log_y else None) or padded(curve.bulk or (0, 1))
    lo, hi = (lo, hi) if lo < hi else (lo / 10, hi * 10)
    share = 0.45 * found.counts / max(found.counts.max(), 1)
    area = lo ** (1 - share) * hi**share if view.log_y and lo > 0 else lo * (1 - share) + hi * share
    series = [Series("histogram of the inputs", found.x, area, "area"), Series(label, curve.x, curve.y)]
    return frame._replace(series=series, y_label=ORDER_NAMES[order], y_limits=(lo, hi))


def _saturated(function: Function, span: Range, asked: PlotOptions) -> Shade:
    slope = function_curve(function, 1, Precision(), span, View(log_x=asked.view.log_x), 4001)
    flat = np.diff(np.pad(abs(slope.y) < asked.saturation, 1).astype(int))
    starts, ends = slope.x[np.flatnonzero(flat > 0)], slope.x[np.flatnonzero(flat < 0) - 1]
    return Shade(f"saturated: |slope| < {asked.saturation:g}", list(zip(starts.tolist(), ends.tolist())))


def _own_span(values: Rows, whole: Range | None, asked: PlotOptions) -> Range | None:
    return extent(values, positive=True) if asked.view.log_x else _bulk(values, whole)


def _histogram(values: Rows, asked: PlotOptions, shared: Range | None) -> _Histogram:
    whole, log = extent(values), asked.view.log_x
    span = asked.drawable(asked.span or shared or _own_span(values, whole, asked))
    start, end = np.log(span) if log else np.divide(span, 2)

    def count(rows: slice) -> np.ndarray:
        """Those below the span, those in each bin, those above, and those that are not finite."""
        x = values[rows].ravel()
        with np.errstate(all="ignore"):
            bins = ((np.log(x) if log else x / 2) - start) / (end - start) * _BINS
            bins = np.clip(bins, 0, _BINS - 1, out=bins).astype(np.intp) + 1
        bins[x < span[0]], bins[x > span[1]], bins[~np.isfinite(x)] = 0, _BINS + 1, _BINS + 2
        return np.bincount(bins, minlength=_BINS + 3)

    below, *counts, above, lost = sum(in_order(count, row_blocks(values)), np.zeros(_BINS + 3, int)).tolist()
    least, most = whole or span
    share = float(f"{100 * (below + above) / math.prod(values.shape):.2g}")
    cut = f"{below + above:,} cut off ({share:g}%)\nrange {least:.3g} to {most:.3g}"
    remark = cut if below + above else ""
    if lost:
        remark = f"{remark}\n{lost:,} missing or not finite".strip()
    edges = spaced(span, _BINS + 1, asked.view)
    return _Histogram(span, np.repeat(edges, 2)[1:-1], np.repeat(counts, 2).astype(float), remark)


def _bulk(values: Rows, whole: Range | None) -> Range | None:
    """The range without its outliers, judged from a sample."""
    blocks, random = row_blocks(values), np.random.default_rng(0)
    parts = [values[rows].ravel() for rows in blocks[:: math.ceil(len(blocks) / _SAMPLED_BLOCKS)]]
    sample = np.concatenate([random.choice(part, _SAMPLE) if len(part) > _SAMPLE else part for part in parts])
    return whole and bulk(sample[~masked(sample)], whole)
