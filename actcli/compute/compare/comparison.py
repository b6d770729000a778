"""How far a function, a kernel or a trace is from a reference: by proof, at every value, or at samples."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from actcli.compute.compare.reference import Reference
from actcli.compute.compare.worst import Errors, Mismatches, Peak, Worst
from actcli.compute.grids import DEFAULT_POINTS, DEFAULT_SPAN, AllValues, Grid
from actcli.compute.landmarks import landmarks
from actcli.compute.values import Evaluator, kernel
from actcli.data import Kernel, Span, Trace, is_gap
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.frontends.functions import AnyFunction, Function
from actcli.parallel import in_order
from actcli.results.checks import Basis

MAXIMA = ("max_abs_error", "max_rel_error", "max_ulp")
WHOLE_LINE: Span = (-math.inf, math.inf)
_AT_ONCE = 1 << 17  # values: a format or a range with no more is not worth a sweep


class Finding(NamedTuple):
    label: str
    basis: Basis
    ends: tuple[float, float]
    worst: Worst
    rms: float
    unproved: tuple[str, ...] = ()
    gaps: int = 0
    errors: Callable[[], Errors] | None = None  # over a whole format, for a figure


def window(span: Span) -> tuple[Fraction, Fraction]:
    """The span, with an infinite end moved in to where activations bend."""
    lo, hi = span
    width = DEFAULT_SPAN[1] - DEFAULT_SPAN[0]
    start = min(DEFAULT_SPAN[0], hi - width) if isinstance(lo, float) else lo
    stop = max(DEFAULT_SPAN[1], lo + width) if isinstance(hi, float) else hi
    return Fraction(start), Fraction(stop)


def _grid(span: Span, points: int | None) -> np.ndarray:
    return Grid(window(span), points or DEFAULT_POINTS)[:]


def _norm(error: np.ndarray) -> tuple[float, int]:
    """The root of the sum of squares, which does not overflow on the way, and the count."""
    size = abs(error[~np.isnan(error)])
    top = float(size.max(initial=0))
    with np.errstate(all="ignore"):
        return top * math.sqrt(np.sum((size / top) ** 2)) if 0 < top < math.inf else top, len(size)


def _rms(*norms: tuple[float, int]) -> float:
    count = sum(count for _, count in norms)
    return math.hypot(*(norm for norm, _ in norms)) / math.sqrt(count) if count else math.nan


def by_proof(
    function: Function, reference: Reference, span: Span, points: int | None, seconds: float
) -> Finding:
    from actcli.proof.bounds.slopes import slope_distance

    assert isinstance(reference.function, Function)
    trees = function.exact_tree(), reference.function.exact_tree()
    found = slope_distance(*trees, reference.order, *span, seconds)
    bounds = found.absolute, found.relative
    absolute, relative = (Peak(bound.value, bound.at) for bound in bounds)
    worst = Worst(absolute, relative)
    if found.mismatches:
        worst = Worst(mismatches=Mismatches(found.mismatches, absolute.x))
    unproved = tuple(name for name, bound in zip(MAXIMA, bounds) if not bound.proved)
    rms = _rms(_norm(reference.of_function(function, _grid(span, points)).error))
    return Finding(function.label, "proof", (float(span[0]), float(span[1])), worst, rms, unproved)


def at_every_value(
    subject: Function | Kernel, reference: Reference, span: Span, points: int | None
) -> Finding:
    precision, dtype = reference.precision, reference.dtype
    assert dtype
    values = AllValues(dtype, span)
    ranks = range(values.first, values.first + values.shape[0])
    lo, hi = map(float, dtype.at_ranks(np.array([ranks[0], ranks[-1]])))
    outputs = subject.call if isinstance(subject, Kernel) else kernel(subject, precision, reference.order)

    def errors(x: np.ndarray) -> Errors:
        return reference.of_outputs(x, outputs(x.astype(np.float32)).astype(np.float64))

    at_minus_zero = Worst()  # which has no rank, and counts only if its output is not that of 0
    if lo <= 0 <= hi and len(np.unique((zeros := errors(np.array([-0.0, 0.0]))).y)) > 1:
        at_minus_zero = reference.worst(Errors(*(column[:1] for column in zeros)))
    grid = dtype.round(np.clip(_grid(span, points), lo, hi))
    if len(ranks) <= _AT_ONCE:
        whole = errors(values[:])
        worst = reference.settled(reference.worst(whole).merged(at_minus_zero))
        rms = _rms(_norm(whole.error[whole.x.searchsorted(grid)]))
        return Finding(subject.label, "exhaustive", (lo, hi), worst, rms, errors=lambda: whole)
    from actcli.compute.compare.sweep import spread, sweep

    worst = sweep(subject, outputs, reference, ranks).merged(at_minus_zero)
    named = [x for x in (*(peak.x for peak in worst.peaks), worst.mismatches.first) if not math.isnan(x)]

    def drawn() -> Errors:
        return errors(np.union1d(dtype.at_ranks(spread(ranks, 2 * _AT_ONCE)), named))

    return Finding(
        subject.label, "exhaustive", (lo, hi), worst, _rms(_norm(errors(grid).error)), errors=drawn
    )


def across_float64(function: Function, reference: Reference, span: Span, points: int | None) -> Finding:
    """Too many values to try: some of every binade, a fine grid, and those beside seams and poles."""
    assert reference.tree
    lo, hi = (float(min(max(end, -FLOAT64.largest), FLOAT64.largest)) for end in span)
    exponents = np.arange(-1074, 1024).repeat(2)
    irregular = 1 + np.arange(len(exponents)) * np.pi % 1  # so that the last bits are not all 0
    with np.errstate(under="ignore"):
        sizes = np.ldexp(irregular, exponents)
    fine = _grid(span, 4001)
    near = [landmarks(tree, fine)[1] for tree in (function.tree, reference.tree)]
    x = np.unique(np.concatenate([sizes, -sizes, fine, _grid(WHOLE_LINE, 4001), *near, [lo, hi]]))
    found = reference.of_function(function, x[(lo <= x) & (x <= hi)])
    rms = _rms(_norm(reference.of_function(function, _grid(span, points)).error))
    unproved = MAXIMA[: 3 if reference.dtype else 2]
    worst = reference.settled(reference.worst(found))
    return Finding(function.label, "samples", (lo, hi), worst, rms, unproved, errors=lambda: found)


def at_inputs(subject: AnyFunction | Kernel, reference: Reference, inputs: Sequence[Trace]) -> Finding:
    blocks = (
        reference.evaluator if isinstance(subject, Kernel) else Evaluator([subject, reference.function])
    ).blocks

    def errors(task: tuple[Trace, slice]) -> tuple[Errors, np.ndarray]:
        x = task[0].inputs[task[1]]
        return input_errors(subject, reference, x), is_gap(x).ravel()

    tasks = [(trace, rows) for trace in inputs for rows in blocks(trace)]
    found = _of_samples(subject.label, reference, errors, tasks, threaded=not isinstance(subject, Kernel))
    return found._replace(worst=reference.settled(found.worst)) if reference.precision.rounding else found


def input_errors(subject: AnyFunction | Kernel, reference: Reference, x: np.ndarray) -> Errors:
    if not isinstance(subject, Kernel):
        return reference.of_function(subject, x)
    x = reference.precision.inputs(x)
    return reference.of_outputs(x, subject.call(x))


def of_trace(trace: Trace, reference: Reference, span: Span | None) -> Finding:
    def errors(task: tuple[Trace, slice]) -> tuple[Errors, np.ndarray]:
        return trace_errors(*task, reference, span)

    found = _of_samples(
        trace.name, reference, errors, [(trace, rows) for rows in reference.evaluator.blocks(trace)]
    )
    return found._replace(worst=reference.settled(found.worst))


def trace_errors(
    trace: Trace, rows: slice, reference: Reference, span: Span | None
) -> tuple[Errors, np.ndarray]:
    """Also which are gaps. Gaps, and what lies outside the span, have no error."""
    assert trace.y is not None
    x, y = trace.x[rows], trace.y[rows]
    lo, hi = map(float, span or WHOLE_LINE)
    outside = ((x < lo) | (x > hi)).ravel()
    gaps = (is_gap(x) | is_gap(y)).ravel() & ~outside
    if reference.dtype and trace.is_decimal:
        x, y = (
            _as_printed(x, reference.dtype, x),
            _as_printed(y, reference.dtype, reference.dtype.restored(y)),
        )
    found = reference.of_outputs(x, np.where((gaps | outside).reshape(y.shape), np.nan, y))
    found.error[gaps | outside] = np.nan
    return found, gaps


def _as_printed(values: np.ndarray, dtype: Format, otherwise: np.ndarray) -> np.ndarray:
    """The format's own values, if every decimal is one of them in its shortest form or as %.9g has it."""
    rounded = dtype.round(values)
    with np.errstate(all="ignore"):
        half_a_digit = 0.50001 * 10 ** (np.floor(np.log10(abs(rounded))) - 8)
        others = np.isfinite(values) & ~(abs(values - rounded) <= half_a_digit)
    return rounded if np.array_equal(dtype.restored(values[others]), rounded[others]) else otherwise


def _of_samples(
    label: str,
    reference: Reference,
    errors: Callable[[tuple[Trace, slice]], tuple[Errors, np.ndarray]],
    tasks: Sequence[tuple[Trace, slice]],
    threaded: bool = True,
) -> Finding:
    def measure(task: tuple[Trace, slice]) -> tuple[Worst, tuple[float, int], int, float, float]:
        found, gaps = errors(task)
        x = found.x[~np.isnan(found.error) & ~np.isnan(found.x)]
        ends = float(x.min(initial=math.inf)), float(x.max(initial=-math.inf))
        return reference.worst(found), _norm(found.error), int(gaps.sum()), *ends

    worsts, norms, gaps, los, his = zip(*in_order(measure, tasks, threaded))
    ends = (min(los), max(his)) if min(los) <= max(his) else (math.nan, math.nan)
    return Finding(label, "samples", ends, reduce(Worst.merged, worsts), _rms(*norms), gaps=sum(gaps))
