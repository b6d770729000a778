"""Recognise trees that repeat: f(x + period) = f(x) + drift * period.

sin(x) has the drift 0. x + sin(x) and floor(x) have the drift 1. A line repeats with any period.
"""

import math
from fractions import Fraction
from typing import NamedTuple

from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import ONE, PI, ZERO, Node, X, interpret
from actcli.proof.points import Point


class _Repetition(NamedTuple):
    drift: Node
    periods: tuple[Node, ...]  # the period is a common multiple of these


def _repetition(tree: Node) -> _Repetition | None:
    return interpret((tree,), _step)[0]


def _step(tree: Node, *of_args: _Repetition | None) -> _Repetition | None:
    """How one node repeats, given how its arguments do. Lemma: anything of parts with no drift has none."""
    if tree is X:
        return _Repetition(ONE, ())
    if not tree.varies:
        return _Repetition(ZERO, ())
    drifts, periods = [], dict[Node, None]()
    for repetition in of_args:
        if repetition is None:
            return None
        drifts.append(repetition.drift)
        periods |= dict.fromkeys(repetition.periods)
    if _are_equal(ZERO, *drifts):
        return _Repetition(ZERO, tuple(periods))
    if tree.op in ("floor", "sin", "cos", "tan"):
        return _of_drifting_argument(tree, drifts[0], tuple(periods))
    drift = _combined_drift(tree, drifts)
    return None if drift is None else _Repetition(drift, tuple(periods))


def _of_drifting_argument(tree: Node, drift: Node, periods: tuple[Node, ...]) -> _Repetition | None:
    """Lemma: floor(u) gains 1 as u gains 1, and sin, cos and tan come back as u gains 2*pi."""
    if not constant_sign(drift):
        return None
    if tree.op == "floor":
        return _Repetition(drift, (*periods, 1 / drift))
    return _Repetition(ZERO, (*periods, 2 * PI / drift))


def _combined_drift(tree: Node, drifts: list[Node]) -> Node | None:
    """Lemma: drifts add and scale. A select repeats if both sides drift alike, and all branches do."""
    first, last = tree.args[0], tree.args[-1]
    match tree.op:
        case "add":
            return drifts[0] + drifts[1]
        case "neg":
            return -drifts[0]
        case "mul" if not last.varies:
            return drifts[0] * last
        case "mul" if not first.varies:
            return drifts[1] * first
        case "div" if not last.varies:
            return drifts[0] / last
        case "select" | "tie" if _are_equal(*drifts[:2]) and _are_equal(*drifts[2:]):
            return drifts[-1]
    return None


def _are_equal(*drifts: Node) -> bool:
    return all(constant_sign(drift - drifts[0]) == 0 for drift in drifts)


def repeats(tree: Node) -> bool:
    """Whether the tree is a line plus periodic parts."""
    return _repetition(tree) is not None


def is_periodic(tree: Node) -> bool:
    """Whether it repeats with no drift. Its parts' periods need not have a common multiple."""
    found = _repetition(tree)
    return bool(found and found.periods and constant_sign(found.drift) == 0)


def period(tree: Node) -> Node | None:
    """A period of the tree, as a constant of either sign. None if none is found, and for a line.

    Lemma: periods whose ratios to the first are p/q have as a common multiple the first times lcm(p).
    """
    found = _repetition(tree)
    if not found or not found.periods:
        return None
    first = found.periods[0]
    ratios = [simplify(other / first) for other in found.periods]
    if any(ratio.op != "const" for ratio in ratios):
        return None
    return first * math.lcm(*(ratio.value.numerator for ratio in ratios))


def beyond_period(tree: Node) -> Fraction | None:
    """A length greater than a period of the tree, if it has one."""
    exact = period(tree)
    if exact is None:
        return None
    try:
        lo, hi = Point.of(exact).ends
    except TooHard:
        return None
    return max(-lo, hi) * Fraction(9, 8)
