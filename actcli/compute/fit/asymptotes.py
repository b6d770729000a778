"""Where a fit on the whole line ends, and the function's asymptotes take over."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from actcli.compute.fit.forms import above, below, plain_values
from actcli.compute.fit.target import Ends, Target, spread
from actcli.errors import Error
from actcli.formula.floats.formats import FLOAT32, FLOAT64
from actcli.formula.floats.stepwise import Stepwise
from actcli.formula.rigorous.limits import limit
from actcli.formula.tree import ZERO, Node, X
from actcli.wording import option

_FAR = 1e17
_LEAST_LEVEL, _GREATEST_LEVEL = 1e-17, 1e30


class Tail(NamedTuple):
    """One infinite side of the range."""

    side: int
    line: Node
    x: np.ndarray  # outwards from the middle of the function
    beyond: np.ndarray  # the line's largest error from each x on


class Asymptotes:
    """The lines that the function follows towards each infinite end of `span`. A finite span has none."""

    def __init__(self, target: Target, span: Ends) -> None:
        self.target, self.span = target, span
        lines = {side: _asymptote(target, side) for side, end in zip((-1, 1), span) if math.isinf(end)}
        self.tails = self._tails(lines) if lines else []
        if self.tails and not any(tail.beyond[1:].any() for tail in self.tails):
            raise Error(
                f"{target.label} is its own asymptotes, so there is nothing to fit between them.",
                f"Give the inputs that matter, as in {option('range', -4, 4)}.",
            )
        self.is_symmetric = False
        if len(lines) == 2:
            reach = max(map(abs, self.ends(1e-6)))
            self.is_symmetric = target.symmetry((-reach, reach)).step == 2

    def _tails(self, lines: dict[int, Node]) -> list[Tail]:
        ends = max(self.span[0], -_FAR), min(self.span[1], _FAR)
        x = np.union1d(spread(ends, 2001), self.target.kinks(ends))
        beyond = {
            side: np.maximum.accumulate(self._errors(line, x)[::-side])[::-side]
            for side, line in lines.items()
        }
        # The middle is where the two lines are equally bad, or else the finite end.
        if len(lines) == 2:
            middle = int(np.argmin(np.maximum(beyond[-1], beyond[1]) + 1e-12 * abs(x)))
        else:
            middle = 0 if 1 in lines else len(x) - 1
        return [Tail(side, line, x[middle::side], beyond[side][middle::side]) for side, line in lines.items()]

    def _errors(self, line: Node, x: np.ndarray) -> np.ndarray:
        y, straight = self.target(x), plain_values([line], x, {})[0]
        noise = 1e-15 * abs(y) if line.varies else 0
        return np.nan_to_num(np.maximum(abs(y - straight) - noise, 0) * self.target.weights(y), nan=1e300)

    def ends(self, level: float) -> Ends:
        """The narrowest interval outside which the lines are within `level` of the function."""
        ends = list(self.span)
        for tail in self.tails:
            place = int(np.clip(np.count_nonzero(tail.beyond > level), 1, len(tail.x) - 1))
            x = np.linspace(tail.x[place - 1], tail.x[place], 500)
            too_far = np.flatnonzero(self._errors(tail.line, x[:-1]) > level)
            ends[tail.side > 0] = self.target.short(x[too_far[-1] + 1] if too_far.size else x[0], 6)
        if self.is_symmetric:
            ends = [-max(-ends[0], ends[1]), max(-ends[0], ends[1])]
        if ends[0] >= ends[1]:  # the lines alone are good enough
            ends = [max(self.span[0], ends[1] - 0.5), min(self.span[1], ends[0] + 0.5)]
        return ends[0], ends[1]

    def error_at(self, ends: Ends) -> float:
        """The lines' error where they take over."""
        errors = [self._errors(tail.line, np.array([ends[tail.side > 0]]))[0] for tail in self.tails]
        return float(max(errors, default=0))

    def balanced(self, error_on: Callable[[Ends], float]) -> Ends:
        """The ends at which a fit between them has the same error as the lines beyond them."""
        if not self.tails:
            return self.span
        error_on, tried = cache(error_on), {}

        def excess(log_level: float) -> float:
            level = math.exp(log_level)
            error = min(max(error_on(ends := self.ends(level)), _LEAST_LEVEL), _GREATEST_LEVEL)
            tried[max(error, level)] = ends
            return math.log(error) - log_level

        # A higher level means a narrower interval and so a lower error, so the error at one level is on
        # the other side of the answer.
        first = math.log(1e-4)
        first_excess = excess(first)
        while first_excess * (second_excess := excess(first + first_excess)) > 1e-4:
            first, first_excess = first + first_excess, second_excess
        if first_excess * second_excess < 0:
            brentq(excess, first, first + first_excess, xtol=0.002)
        return tried[min(tried)]

    def joined(self, core: Node, ends: Ends) -> Node:
        """The core between the ends, and the lines beyond them. NaN reaches the core."""
        for tail in reversed(self.tails):
            outside = above if tail.side > 0 else below
            core = outside(self.target.number(ends[tail.side > 0]), self.target.rounded(tail.line), core)
        return core

    def far_ends(self) -> Ends:
        """Beyond these, the format cannot tell the function from its lines."""
        return self.ends(2.0 ** -((self.target.dtype or FLOAT64).digits + 1))

    def guarded(self, core: Node) -> Node:
        return self.joined(core, self.far_ends())

    def trimmed(self, core: Node, ends: Ends, error: float, may_touch: bool = False) -> Ends:
        """The ends, moved in so that the core never passes the lines. That makes no output worse.

        In a format, they stop short of the first input at which the rounded core reaches its line, or with
        `may_touch` passes it.
        """
        if not self.tails:
            return ends
        dtype = self.target.dtype
        if not dtype or dtype.digits > FLOAT32.digits:
            inner = self.ends(1.002 * error)  # the grid may have missed the very top of a peak
            return max(ends[0], inner[0]), min(ends[1], inner[1])
        inner, trimmed = self.ends(2 * self.target.rounded_error(core, ends)), list(ends)
        for tail in self.tails:
            which = tail.side > 0
            ranks = range(dtype.rank(inner[which]), dtype.rank(ends[which]) + tail.side, tail.side)
            if (reached := self._first_reached(core, tail, ranks, may_touch)) is not None:
                trimmed[which] = float(dtype.at_ranks(np.array(reached - tail.side)))
        return trimmed[0], trimmed[1]

    def _first_reached(self, core: Node, tail: Tail, ranks: range, may_touch: bool) -> int | None:
        dtype = self.target.dtype
        assert dtype
        run = Stepwise((core, self.target.rounded(tail.line)), dtype)
        ranks = ranks[-(1 << 24) :]  # two binades of float32
        for start in range(0, len(ranks), 1 << 16):
            block = ranks[start : start + (1 << 16)]
            x = dtype.at_ranks(np.arange(block.start, block.stop, block.step))
            y, straight = run(x)
            approach = np.sign(self.target(x[:1]) - plain_values([tail.line], x[:1], {})[0])
            gap = (y - straight) * approach
            if (reached := np.flatnonzero(gap < 0 if may_touch else gap <= 0)).size:
                return block[reached[0]]
        return None


def _asymptote(target: Target, side: int) -> Node:
    infinity = "inf" if side > 0 else "-inf"
    slope = limit(target.tree / X, None, side)
    offset = limit(target.tree - slope * X, None, side) if isinstance(slope, Node) else math.nan
    if not (isinstance(slope, Node) and isinstance(offset, Node)):
        raise Error(
            f"{target.label} has no asymptote towards {infinity}, so no fit can follow it all the way.",
            f"Give the inputs that matter, as in {option('range', -4, 4)}.",
        )
    line = _decimal(slope) * X + _decimal(offset)
    if target.is_relative and line is ZERO:
        raise Error(
            f"{target.label} tends to 0 towards {infinity}, where a clamp would have a relative error of 1.",
            f"Use {option('error', 'abs')}, or give a finite {option('range')}.",
        )
    return line


def _decimal(constant: Node) -> Node | Fraction:
    """A limit may be any expression, such as 2*atan(1)."""
    if constant.op == "const":
        return constant
    return Fraction(repr(float(plain_values([constant], np.zeros(1), {})[0][0])))
