"""Judge a written gradient over a whole interval, by the search that proves the largest errors."""

import math

import numpy as np

from actcli.compute.gradients import truth
from actcli.compute.gradients.sampled import RELATIVE_TOLERANCE, Tolerance, Trial, inputs, ordinary_inputs
from actcli.data import Span
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.tree import Node
from actcli.proof.bounds.distance import Distance, distance, skip
from actcli.proof.bounds.slopes import gradient_distance
from actcli.results.gradients import Finding
from actcli.wording import option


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
    if function:
        bounds = gradient_distance(written, function, *span, seconds)
    else:
        bounds = distance(written, slope, *span, seconds, at_breakpoint=skip)
    slopes = truth.of_formula(slope)
    trial = Trial(
        lambda x: evaluate((written,), x)[0], slopes, Tolerance.of(slopes, span, absolute), growth=0
    )
    found = _at_largest_error(bounds, trial)
    if bounds.absolute.value < 0:
        return found._replace(reason="The function has no slope anywhere in the range.")
    if _is_within(bounds, trial.tolerance):
        return found._replace(verdict="correct")
    if bounds.mismatches:
        return found._replace(verdict="wrong")
    peaks = [x for x in (bounds.absolute.at, bounds.relative.at) if math.isfinite(x)]
    x = np.union1d(inputs(span, FLOAT64, [written, slope]), peaks)
    witness = trial.judge(x)
    if witness.verdict != "wrong" and (absolute is None or bounds.absolute.value <= absolute):
        return found._replace(reason=_why_undecided(bounds))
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
        given, true = trial.gradient(x), trial.truth(x).value
        misfits = np.nan_to_num(abs(abs(given - true) - error), nan=math.inf)
    place = 0 if bounds.absolute.attained else int(misfits.argmin())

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
