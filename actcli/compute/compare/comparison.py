"""How far a function, a kernel or a trace is from a reference: by proof, at every value, or at samples."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from actcli.compute.compare.reference import Reference
from actcli.compute.compare.rms import Rms, Sampler, Unsettled, sampled_rms, weighted_rms
from actcli.compute.compare.sampling import formula_sampler, output_sampler
from actcli.compute.compare.worst import Errors, Mismatches, Peak, Worst
from actcli.compute.grids import DEFAULT_SPAN, AllValues, Grid
from actcli.compute.landmarks import landmarks, steps
from actcli.compute.values import Evaluator, kernel
from actcli.data import Kernel, Span, Trace, is_gap
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.frontends.functions import AnyFunction, Function
from actcli.parallel import in_order
from actcli.results.checks import Basis

MAXIMA = ("max_abs_error", "max_rel_error", "max_ulp")
WHOLE_LINE: Span = (-math.inf, math.inf)
_AT_ONCE = 1 << 17  # values: a format or a range with no more is not worth a sweep
_FINE = 4001  # points of a grid on which kinks and poles are sought
# A sample fails a maximum only if it is larger by this share. A sweep ranks nearly equal errors in floats.
_PROOF_LEEWAY, _SWEEP_LEEWAY = 1e-6, 1e-3


class Finding(NamedTuple):
    """The outcome of one comparison."""

    label: str
    basis: Basis
    ends: tuple[float, float]  # of what was covered
    worst: Worst
    rms: float
    unproved: tuple[str, ...] = ()  # those of MAXIMA that may be larger than shown
    gaps: int = 0
    errors: Callable[[], Errors] | None = None  # over a whole format, for a figure


def window(span: Span) -> tuple[Fraction, Fraction]:
    """The span, with an infinite end moved in to where activations bend."""
    lo, hi = span
    width = DEFAULT_SPAN[1] - DEFAULT_SPAN[0]
    start = min(DEFAULT_SPAN[0], hi - width) if isinstance(lo, float) else lo
    stop = max(DEFAULT_SPAN[1], lo + width) if isinstance(hi, float) else hi
    return Fraction(start), Fraction(stop)


def by_proof(function: Function, reference: Reference, span: Span, seconds: float) -> Finding:
    """The largest errors of a real function, proved where the budget allows.

    Args:
        function: what is measured, with its typed numbers at their decimal value.
        reference: a function of one variable, with no rounding.
        span: the interval, whose ends may be infinite.
        seconds: the budget of the proof.
    """
    from actcli.proof.bounds.slopes import slope_distance

    assert isinstance(reference.function, Function)
    function = function._replace(tree=function.exact_tree())
    true_function = reference.function._replace(tree=reference.function.exact_tree())
    reference = Reference(true_function, reference.order, reference.precision)
    proof = slope_distance(function.tree, true_function.tree, reference.order, *span, seconds)
    bounds = proof.absolute, proof.relative
    absolute, relative = (Peak(bound.value, bound.at) for bound in bounds)
    worst = Worst(absolute, relative)
    if proof.mismatches:
        worst = Worst(mismatches=Mismatches(proof.mismatches, absolute.x))
    unproved = tuple(name for name, bound in zip(MAXIMA, bounds) if not bound.proved)
    finding = Finding(function.label, "proof", (float(span[0]), float(span[1])), worst, 0.0, unproved)
    if absolute.size == 0 and not unproved:
        return finding
    rms = _rms(formula_sampler(function, reference), function, reference, span, finding)
    sample = reference.of_function(function, np.array([rms.worst_x]))
    if np.isnan(sample.y) != np.isnan(sample.true) and absolute.size < math.inf:
        # The proof stopped short of them. That a random input is a mismatch shows that they fill an interval.
        worst = Worst(mismatches=Mismatches(math.inf, rms.worst_x))
        return finding._replace(worst=worst, rms=rms.value, unproved=())
    at_peaks = _worst_around(np.array([absolute.x, relative.x]), function, reference, finding.ends)
    return _audited(finding, rms.value, reference.worst(sample).merged(at_peaks))


def _worst_around(
    places: np.ndarray, function: Function, reference: Reference, ends: tuple[float, float]
) -> Worst:
    """The worst errors that also hold at both neighbouring floats, since a proof may leave out a point."""
    places = places[(ends[0] < places) & (places < ends[1])]
    x = np.concatenate([places, np.nextafter(places, -np.inf), np.nextafter(places, np.inf)])
    if not x.size:
        return Worst()
    peaks = []
    for sizes in reference.of_function(function, x).sizes(None)[:2]:
        least = sizes.reshape(3, -1).min(axis=0)
        peaks.append(Peak(float(least.max()), float(places[least.argmax()])))
    return Worst(peaks[0], peaks[1])


def _audited(finding: Finding, rms: float, sampled: Worst) -> Finding:
    """Add the RMS. A maximum that it or a sampled error exceeds is raised, and is no longer called proved."""
    if finding.worst.mismatches.number:  # then every maximum is infinite
        return finding._replace(rms=rms)
    absolute = sampled.absolute
    if rms > 1.01 * max(absolute.size, finding.worst.absolute.size):  # beyond the RMS's own doubt
        absolute = finding.worst.absolute._replace(size=rms)
    leeway = _PROOF_LEEWAY if finding.basis == "proof" else _SWEEP_LEEWAY
    peaks, failed = list(finding.worst.peaks), set()
    for measure, seen in enumerate((absolute, sampled.relative, sampled.ulps)):
        if seen.size > max(peaks[measure].size, 0) * (1 + leeway):
            peaks[measure] = seen
            failed.add(MAXIMA[measure])
    return finding._replace(
        worst=Worst(peaks[0], peaks[1], peaks[2]),
        rms=min(rms, max(peaks[0].size, 0.0)),  # its last digits are not known, and could pass the maximum
        unproved=tuple(name for name in MAXIMA if name in failed or name in finding.unproved),
    )


def _rms(
    sampler: Sampler, subject: Function | Kernel, reference: Reference, span: Span, finding: Finding
) -> Rms:
    """Over the span's window, with more samples round the kinks, the poles and the worst errors."""
    assert reference.tree
    lo, hi = np.clip([float(end) for end in window(span)], *finding.ends).tolist()
    worst, grid = finding.worst, Grid((Fraction(lo), Fraction(hi)), _FINE)[:]
    spikes = [worst.absolute.x, worst.mismatches.first]
    trees = [reference.tree, *([subject.tree] if isinstance(subject, Function) else [])]
    for tree in trees:
        spikes += *landmarks(tree, grid)[0], *steps(tree, grid)
    has_pole = finding.basis == "proof" and (worst.absolute.size == math.inf or worst.mismatches.number > 0)
    threaded = isinstance(subject, Function) or subject.thread_safe
    try:
        found = sampled_rms(sampler, lo, hi, spikes, has_pole, threaded)
    except Unsettled:
        return Rms(math.nan, math.nan)
    return found._replace(value=float(f"{found.value:.6g}"))  # no more digits than may be right


def _rms_of_values(found: Errors, span: Span) -> float:
    """Over the span's window. Each value of the format stands for the inputs that round to it."""
    x = found.x
    lo, hi = np.clip([float(end) for end in window(span)], x[0], x[-1])
    if lo == hi:
        return abs(float(found.error[abs(x - lo).argmin()]))
    edges = np.concatenate([[lo], (x[:-1] + x[1:]) / 2, [hi]]).clip(lo, hi)
    return weighted_rms(found.error, np.diff(edges))


def at_every_value(subject: Function | Kernel, reference: Reference, span: Span) -> Finding:
    """The errors of a rounded formula or a kernel at every value of the reference's format in the span."""
    dtype = reference.dtype
    assert dtype
    values = AllValues(dtype, span)
    ranks = range(values.first, values.first + values.shape[0])
    lo, hi = map(float, dtype.at_ranks(np.array([ranks[0], ranks[-1]])))
    outputs = (
        subject.call if isinstance(subject, Kernel) else kernel(subject, reference.precision, reference.order)
    )

    def errors(x: np.ndarray) -> Errors:
        return reference.of_outputs(x, outputs(x.astype(np.float32)))

    at_minus_zero = Worst()  # which has no rank, and counts only if its output is not that of 0
    if lo <= 0 <= hi and len(np.unique((zeros := errors(np.array([-0.0, 0.0]))).y)) > 1:
        at_minus_zero = reference.worst(zeros.picked(slice(1)))
    if len(ranks) <= _AT_ONCE:
        whole = errors(values[:])
        worst = reference.settled(reference.worst(whole).merged(at_minus_zero))
        finding = Finding(subject.label, "exhaustive", (lo, hi), worst, 0.0, errors=lambda: whole)
        return _audited(finding, _rms_of_values(whole, span), Worst())
    from actcli.compute.compare.sweep import spread, sweep

    worst = sweep(subject, outputs, reference, ranks).merged(at_minus_zero)
    named = np.array([worst.absolute.x, worst.relative.x, worst.ulps.x, worst.mismatches.first])

    def drawn() -> Errors:
        return errors(np.union1d(dtype.at_ranks(spread(ranks, 2 * _AT_ONCE)), named[~np.isnan(named)]))

    finding = Finding(subject.label, "exhaustive", (lo, hi), worst, 0.0, errors=drawn)
    if worst.absolute.size == 0 and not worst.mismatches.number:
        return finding
    rms = _rms(output_sampler(outputs, reference), subject, reference, span, finding)
    return _audited(finding, rms.value, reference.worst(errors(dtype.round(np.array([rms.worst_x])))))


def across_float64(function: Function, reference: Reference, span: Span) -> Finding:
    """Too many values to try: some of every binade, a fine grid, and those beside kinks and poles."""
    assert reference.tree
    lo, hi = (float(min(max(end, -FLOAT64.largest), FLOAT64.largest)) for end in span)
    exponents = np.arange(-1074, 1024).repeat(2)
    irregular = 1 + np.arange(len(exponents)) * np.pi % 1  # so that the last bits are not all 0
    with np.errstate(under="ignore"):
        sizes = np.ldexp(irregular, exponents)
    fine = Grid(window(span), _FINE)[:]
    near = [landmarks(tree, fine)[1] for tree in (function.tree, reference.tree)]
    x = np.unique(np.concatenate([sizes, -sizes, fine, Grid(DEFAULT_SPAN, _FINE)[:], *near, [lo, hi]]))
    found = reference.of_function(function, x[(lo <= x) & (x <= hi)])
    unproved = MAXIMA[: 3 if reference.dtype else 2]
    worst = reference.settled(reference.worst(found))
    finding = Finding(function.label, "samples", (lo, hi), worst, 0.0, unproved, errors=lambda: found)
    outputs = kernel(function, reference.precision, reference.order)
    rms = _rms(output_sampler(outputs, reference), function, reference, span, finding)
    return _audited(
        finding, rms.value, reference.worst(reference.of_function(function, np.array([rms.worst_x])))
    )


def at_inputs(subject: AnyFunction | Kernel, reference: Reference, inputs: Sequence[Trace]) -> Finding:
    """The errors of a function or a kernel at the inputs of some traces."""
    if isinstance(subject, Kernel):
        evaluator, threaded = reference.evaluator, subject.thread_safe
    else:
        evaluator, threaded = Evaluator([subject, reference.function]), True

    def errors(trace: Trace, rows: slice) -> tuple[Errors, np.ndarray]:
        x = trace.inputs[rows]
        return input_errors(subject, reference, x), is_gap(x).ravel()

    tasks = [(trace, rows) for trace in inputs for rows in evaluator.blocks(trace)]
    found = _of_samples(subject.label, reference, errors, tasks, threaded)
    return found._replace(worst=reference.settled(found.worst)) if reference.precision.rounding else found


def input_errors(subject: AnyFunction | Kernel, reference: Reference, x: np.ndarray) -> Errors:
    if not isinstance(subject, Kernel):
        return reference.of_function(subject, x)
    x = reference.precision.inputs(x)
    return reference.of_outputs(x, subject.call(x))


def of_trace(trace: Trace, reference: Reference, span: Span | None) -> Finding:
    """The errors of a trace's measured outputs, within the span if there is one."""
    tasks = [(trace, rows) for rows in reference.evaluator.blocks(trace)]
    found = _of_samples(trace.name, reference, partial(trace_errors, reference=reference, span=span), tasks)
    return found._replace(worst=reference.settled(found.worst))


def trace_errors(
    trace: Trace, rows: slice, reference: Reference, span: Span | None
) -> tuple[Errors, np.ndarray]:
    """The errors of some rows, and a mask of the gaps. A gap, or an x outside the span, has no error."""
    assert trace.y is not None
    x, y = trace.x[rows], trace.y[rows]
    lo, hi = map(float, span or WHOLE_LINE)
    outside = ((x < lo) | (x > hi)).ravel()
    gaps = (is_gap(x) | is_gap(y)).ravel() & ~outside
    if reference.dtype and trace.is_decimal:
        x = _as_printed(x, reference.dtype, x)
        y = _as_printed(y, reference.dtype, reference.dtype.restored(y))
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
    errors: Callable[[Trace, slice], tuple[Errors, np.ndarray]],
    tasks: Sequence[tuple[Trace, slice]],
    threaded: bool = True,
) -> Finding:
    """Here the RMS is over the samples, which all count alike."""

    def measure(task: tuple[Trace, slice]) -> tuple[Worst, float, int, int, float, float]:
        found, gaps = errors(*task)
        error = found.error[~np.isnan(found.error)]
        x = found.x[~np.isnan(found.error) & ~np.isnan(found.x)]
        ends = float(x.min(initial=math.inf)), float(x.max(initial=-math.inf))
        return reference.worst(found), weighted_rms(error), len(error), int(gaps.sum()), *ends

    worsts, block_rms, counts, gaps, los, his = zip(*in_order(measure, tasks, threaded))
    ends = (min(los), max(his)) if min(los) <= max(his) else (math.nan, math.nan)
    rms = weighted_rms(np.array(block_rms), np.array(counts))
    return Finding(label, "samples", ends, reduce(Worst.merged, worsts), rms, gaps=sum(gaps))
