"""Locate the turn of a function on an interval where it is convex or concave, from its Taylor model."""

from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_poly

from actcli.formula.rigorous.balls import sign_of, to_ball, to_fraction
from actcli.formula.rigorous.intervals import Interval
from actcli.formula.rigorous.taylor import TaylorModel

_NEWTON_STEPS = 7
_LEAST_MARGIN = Fraction(1, 2**70)  # of the interval's width


class Turn(NamedTuple):
    guess: Fraction  # where the function is flattest
    tangent: Interval  # the values of the tangent there, over the whole interval
    bracket: tuple[Fraction, Fraction] | None  # if the slope is shown to change sign, it does so in here


def find_turn(model: TaylorModel, lo: Fraction, hi: Fraction, curvature: Interval) -> Turn:
    """`curvature` must enclose the second derivative on [lo, hi], and have one sign.

    Lemma: such a function lies between its chord and any tangent. So its values are in the hull of those at
    the ends and of `tangent`, however poor the guess is.
    """
    slope = model.derivative()
    guess = _zero(slope, lo, hi)
    steepness = slope.at(guess)
    tangent = Interval.around(model.at(guess) + steepness * arb(0, to_ball(hi - lo).upper()))
    reach = (4 * abs(steepness) / curvature.magnitude().lo).upper()
    if not reach < to_ball(hi - lo):
        return Turn(guess, tangent, None)
    margin = to_fraction(max(reach, to_ball((hi - lo) * _LEAST_MARGIN).upper()))
    left, right = guess - margin, guess + margin
    is_inside = lo < left and right < hi
    changes_sign = is_inside and {sign_of(slope.at(left)), sign_of(slope.at(right))} == {-1, 1}
    return Turn(guess, tangent, (left, right) if changes_sign else None)


def _zero(slope: TaylorModel, lo: Fraction, hi: Fraction) -> Fraction:
    """Near the zero of a monotonic slope in [lo, hi], or the end nearest to it. By Newton's method."""
    polynomial = arb_poly([coefficient.mid() for coefficient in slope.polynomial.coeffs()])
    steepness = polynomial.derivative()
    start, stop = (to_ball(end - slope.centre).mid() for end in (lo, hi))
    t = ((start + stop) / 2).mid()
    for _ in range(_NEWTON_STEPS):
        moved = (t - polynomial(t) / steepness(t)).mid()
        t = min(max(moved, start), stop) if moved.is_finite() else t
    step = ((t - start) / (stop - start) * 2**90).mid().floor()  # keeps the fraction short
    return min(max(lo + (hi - lo) * to_fraction(step) / 2**90, lo), hi) if step.is_finite() else lo
