"""Judge a written gradient over a whole interval, by the search that proves the largest errors."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np

from actcli.compute.gradients import truth
from actcli.compute.gradients.sampled import (
    RELATIVE_TOLERANCE,
    THINNED,
    Tolerance,
    Trial,
    inputs,
    ordinary_inputs,
)
from actcli.data import End, Span
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.tree import Node, nodes
from actcli.proof.bounds.distance import Distance, distance, skip
from actcli.proof.bounds.slopes import gradient_distance
from actcli.results.gradients import Finding
from actcli.wording import option

_IN_STEP = 100  # further out, a rounded frequency puts a wave visibly out of step


def by_proof(
    written: Node, slope: Node, function: Node | None, span: Span, absolute: float | None, seconds: float
) -> Finding:
    """It is correct if the proved error is within the tolerance, and wrong if one input shows it is not.

    Args:
        written: the gradient, in x.
        slope: the true one, away from the breakpoints.
        function: to judge the kinks by, if the slope is by x.
        span: the interval.
        absolute: the tolerance, if the user gave one.
        seconds: the budget.
    """

    def bounds_on(lo: End, hi: End) -> Distance:
        if function:
            return gradient_distance(written, function, lo, hi, seconds)
        return distance(written, slope, lo, hi, seconds, at_breakpoint=skip)

    bounds, slopes = bounds_on(*span), truth.of_formula(slope)
    tolerance = Tolerance.of(slopes, span, absolute)
    trial = Trial(lambda x: evaluate((written,), x)[0], slopes, tolerance, growth=0)
    found = _at_largest_error(bounds, trial)
    if bounds.absolute.value < 0:
        return found._replace(reason="The function has no slope anywhere in the range.")
    if bounds.mismatches:
        return found._replace(verdict="wrong")
    if function and _is_within(bounds, tolerance):  # by a parameter, the proof leaves out the breakpoints
        return found._replace(verdict="correct")
    witness = _witness(trial, bounds, span, [written, slope])
    if witness.verdict == "wrong" or (absolute is not None and bounds.absolute.value > absolute):
        return _as_wrong(found, witness, trial, span)
    if _is_within(bounds, tolerance) or (
        bounds.absolute.proved and all(_is_within(bounds_on(*part), tolerance) for part in _parts(span))
    ):
        return found._replace(verdict="correct")
    return found._replace(reason=_why_undecided(bounds))


def _parts(span: Span) -> list[tuple[End, End]]:
    """The middle and the tails. The error may be absolutely small in one, and relatively small in another."""
    lo, hi = span
    ends = [lo, *(cut for cut in (Fraction(-2), Fraction(2)) if lo < cut < hi), hi]
    return list(pairwise(ends))


def _witness(trial: Trial, bounds: Distance, span: Span, trees: list[Node]) -> Finding:
    """The verdict at samples. A few will do if the search has found the largest error."""
    peaks = [x for x in (bounds.absolute.at, bounds.relative.at) if math.isfinite(x)]
    is_wave = any(part.op in ("sin", "cos") for part in nodes(trees[0]))

    def judged(every: int) -> Finding:
        x = np.append(inputs(span, FLOAT64, trees, every), peaks)
        return trial.judge(np.union1d(x[abs(x) <= _IN_STEP] if is_wave else x, ordinary_inputs(span)))

    found = judged(THINNED)
    is_enough = bounds.absolute.proved and (found.verdict == "wrong" or _is_within(bounds, trial.tolerance))
    return found if is_enough else judged(1)


def _as_wrong(found: Finding, witness: Finding, trial: Trial, span: Span) -> Finding:
    if witness.max_abs_error > found.max_abs_error * (1 + 1e-6):  # the search was cut short
        found = witness._replace(basis="proof")
    found = found._replace(verdict="wrong", may_be_deliberate=witness.may_be_deliberate)
    return found._replace(reason=_example(trial, span)) if math.isinf(found.at) else found


def _example(trial: Trial, span: Span) -> str:
    """A finite input, for an error that is largest at an infinity."""
    near = trial.judge(ordinary_inputs(span))
    if near.verdict != "wrong":
        return ""
    return f"For example, at x = {near.at:.8g} it gives {near.given:.8g}, and the slope is {near.true:.8g}."


def _at_largest_error(bounds: Distance, trial: Trial) -> Finding:
    """With the verdict still unknown. Where the error is only approached, the slopes are those beside it."""
    error, at = max(bounds.absolute.value, 0.0), bounds.absolute.at
    beside = np.maximum(abs(at) * 4 * truth.SEVEN_DIGITS, 1e-50) if math.isfinite(at) else 0
    x = np.array([at, at + beside, at - beside])
    with np.errstate(all="ignore"):
        given = trial.gradient(x)
        true = trial.nearest_slope(given, trial.truth(x))
        misfits = np.nan_to_num(abs(abs(given - true) - min(error, 1e30)), nan=math.inf)
    place = 0 if bounds.absolute.attained or bounds.mismatches else int(misfits.argmin())

    def curves(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return trial.gradient(x), trial.truth(x).value

    values = float(given[place]), float(true[place])
    return Finding("unknown", "proof", error, at, *values, bounds.mismatches, curves=curves)


def _is_within(bounds: Distance, tolerance: Tolerance) -> bool:
    if bounds.absolute.proved and bounds.absolute.value <= tolerance.least:
        return True
    is_default = tolerance.absolute is None
    return is_default and bounds.relative.proved and 0 <= bounds.relative.value <= RELATIVE_TOLERANCE


def _why_undecided(bounds: Distance) -> str:
    if not bounds.absolute.proved:
        mend = f"A higher {option('budget')} or a narrower {option('range')} may give one."
        return f"No input shows it wrong, but there is no proof. {mend}"
    return (
        "It is off by no more than rounded constants can explain, which far out or at a breakpoint is not "
        f"small. Give them exactly, or give {option('range')} or {option('tolerance')}."
    )
