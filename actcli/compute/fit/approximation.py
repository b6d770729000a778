"""From what was asked for (a form, a degree or segments) to a finished approximation."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actcli.compute.fit.asymptotes import Asymptotes
from actcli.compute.fit.forms import Form, ratio_form, without_powers
from actcli.compute.fit.lattice import representable
from actcli.compute.fit.minimax import Problem, Solution, solve
from actcli.compute.fit.segments import Pieces, piecewise, where_lines_meet
from actcli.compute.fit.target import Ends, Target
from actcli.errors import Error
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.tree import ZERO, Node, X, substitute
from actcli.wording import option

Degree = tuple[int, int]  # of the numerator and the denominator


class Approximation(NamedTuple):
    tree: Node
    guarded: Node  # the same, but with a clamp even if it holds on the whole line without one
    constants: dict[str, float]
    shape: str  # in words
    ends: Ends  # between which the fitted part is used
    error: float  # an estimate
    converged: bool


class Fitter:
    """Fits one target on one span, whose ends may be infinite. Each `by_` method takes one kind of shape."""

    def __init__(self, target: Target, span: Ends) -> None:
        self.target, self.span, self.asymptotes = target, span, Asymptotes(target, span)
        self.window = self.asymptotes.ends(1e-6)  # where the function does something
        self.symmetry = target.symmetry(self.window)
        target.check_size(self.window)
        self.zeros = target.zeros_to_share(self.window)
        self.shifted_zero = target.shifted_zero(self.zeros)

    def by_form(self, typed: Form) -> Approximation:
        form = Form(self.target.rounded(without_powers(typed.tree)), typed.names, typed.guess)
        self.target.check_zeros(form, self.zeros)
        if self.asymptotes.tails and (solution := self._without_clamp(form)):
            tree = self.target.filled(form, solution.constants)
            constants = form.named(solution.constants)
            return Approximation(tree, self._guarded(tree), constants, "the form", self.window, *solution[1:])
        return self._with_clamp(form, "the form")

    def _guarded(self, tree: Node) -> Node:
        """The tree with clamps far out, where its steps could overflow.

        They are at its own asymptotes, so that the code has no step that the formula lacks. If the format
        cannot follow it that far, they are at the function's.
        """
        target, nearer = self.target, self.asymptotes.guarded(tree)
        try:
            own = Asymptotes(Target(target.label, tree, False, target.dtype), self.span)
        except Error:
            return nearer
        farther, ends = own.guarded(tree), own.far_ends()
        if target.dtype and target.rounded_error(farther, ends) > 1.1 * target.rounded_error(nearer, ends):
            return nearer
        return farther

    def _without_clamp(self, form: Form) -> Solution | None:
        """The fit on the whole line, if the form's error stays bounded far out of its own accord."""
        grid = self.target.grid(self.window)
        pilot = solve(form, self.target, grid)[1]
        reach = max(1.0, *map(abs, self.window))
        sides = np.array([tail.side for tail in self.asymptotes.tails])
        far, farther = (Problem(form, self.target, sides * reach * factor) for factor in (1e2, 1e6))
        allowed = 2 * max(far.worst(pilot.constants), pilot.error) + farther.noise
        if not farther.worst(pilot.constants) < allowed:
            return None
        x = np.union1d(grid, np.outer(sides, reach * np.geomspace(1, 1e4, 60)))
        return self._solved(Form(form.tree, form.names, form.named(pilot.constants)), x)

    def by_degree(self, degree: Degree) -> Approximation:
        form = self.ratio(degree)
        if not form:
            raise Error(
                f"a fit of degree {degree[0]} to {self.target.label} has no constant to choose.",
                f"Raise {option('degree')}.",
            )
        self.target.check_zeros(self.centred(form), self.zeros)
        shape = _in_words(degree)
        if not self.centre:
            return self._with_clamp(form, shape)
        centred = self._with_clamp(self.centred(form), f"{shape} in x - centre")
        if not self.shifted_zero:
            with suppress(Error):  # the plain powers may not converge at all
                plain = self._with_clamp(form, shape)
                if self.as_it_runs(plain) <= 10 * self.as_it_runs(centred):
                    return plain
        return centred._replace(constants={"centre": self.centre} | centred.constants)

    def ratio(self, degree: Degree) -> Form | None:
        """The terms up to this degree that the function's symmetry and zero leave, if there are any."""
        base, first, step = self.symmetry
        # A kernel for the whole line keeps a function's zero at 0, though a shift would lower the error.
        keeps_zero = bool(self.asymptotes.tails) and step == 2 and self.target.order_of_zero > 0
        shared = self.shifted_zero.order if self.shifted_zero else self.target.shared_powers(self.window)
        least = max(shared, keeps_zero)
        powers = [power for power in range(first, degree[0] + 1, step) if power >= least]
        if not powers:
            return None
        return ratio_form(base, powers, range(step, degree[1] + 1, step))

    @property
    def centre(self) -> float:
        """A degree is fitted in x - centre.

        That is the zero which the fit must share, or else the middle of a window that lies far from 0,
        where the powers of x nearly cancel. Otherwise it is 0.
        """
        if self.shifted_zero:
            return self.shifted_zero.place
        lo, hi = self.window
        is_far = min(abs(lo), abs(hi)) > hi - lo
        return self.target.short((lo + hi) / 2, 9) if is_far else 0.0

    def centred(self, form: Form) -> Form:
        return Form(substitute(form.tree, {X: X - self.target.number(self.centre)}), form.names)

    def _solved(self, form: Form, x: np.ndarray) -> Solution:
        problem, solution = solve(form, self.target, x)
        if self.target.dtype and math.isfinite(solution.error):
            return representable(problem, solution, self.target.dtype)
        return solution

    def _with_clamp(self, form: Form, shape: str) -> Approximation:
        target, asymptotes = self.target, self.asymptotes

        def real_error(ends: Ends) -> float:
            return solve(form, target, target.grid(ends))[1].error

        ends = asymptotes.balanced(real_error)
        solution = self._solved(form, target.grid(ends))
        if target.dtype and asymptotes.tails and solution.error > 1.5 * real_error(ends):
            ends = asymptotes.balanced(lambda ends: self._solved(form, target.grid(ends)).error)
            solution = self._solved(form, target.grid(ends))
        if math.isinf(solution.error):
            raise Error(
                "the fit did not converge: no constants were found that give the form a value, "
                "and no pole, throughout the range.",
                f"Give a first guess with {option('start')}, or narrow {option('range')}.",
            )
        core = target.filled(form, solution.constants)
        ends = asymptotes.trimmed(core, ends, solution.error)
        tree = asymptotes.joined(core, ends)
        error = max(solution.error, asymptotes.error_at(ends))
        return Approximation(
            tree, tree, form.named(solution.constants), shape, ends, error, solution.converged
        )

    def by_segments(self, count: int, degree: int) -> Approximation:
        target, asymptotes = self.target, self.asymptotes
        if degree < target.shared_powers(self.window):
            raise target.unshared_zero(0)
        target.check_zeros(ratio_form(ZERO, [target.shared_powers(self.window)]), self.zeros)
        points = Pieces(target, asymptotes, degree).breakpoints(count)
        fits = [self._piece(ends, degree) for ends in pairwise(points)]
        pieces = [target.filled(form, solution.constants) for form, solution in fits]
        error = max(solution.error for _, solution in fits)
        if degree == 1:
            points = where_lines_meet(target, asymptotes, pieces, points, error)
        core, ends = piecewise(target, pieces, points[1:-1]), (points[0], points[-1])
        if degree > 1 or target.dtype not in (
            None,
            FLOAT64,
        ):  # otherwise the end pieces cannot pass the asymptotes
            ends = asymptotes.trimmed(core, ends, error, may_touch=True)
        tree = asymptotes.joined(core, ends)
        shape = f"{len(pieces)} segment{'s' if len(pieces) > 1 else ''} of degree {degree}"
        converged = all(solution.converged for _, solution in fits)
        return Approximation(tree, tree, _segment_constants(fits, points), shape, ends, error, converged)

    def _piece(self, ends: Ends, degree: int) -> tuple[Form, Solution]:
        form = ratio_form(ZERO, range(self.target.shared_powers(ends), degree + 1))
        inside = np.clip(
            self.target.grid(ends, 200), *np.nextafter(ends, ends[::-1])
        )  # it may jump at an end
        return form, self._solved(form, inside)

    def as_it_runs(self, found: Approximation) -> float:
        """Its error with that of rounding each step, and a margin for the inputs that were not sampled."""
        if not self.target.dtype:
            return 1.001 * found.error
        rounding = max(self.target.rounded_error(found.tree, found.ends) - found.error, 0)
        margin = 1.3 if self.target.dtype.is_native else 1  # the sample holds most of a narrow format
        return 1.001 * found.error + margin * rounding


def _segment_constants(fits: Sequence[tuple[Form, Solution]], points: Sequence[float]) -> dict[str, float]:
    """Segment k starts at `xk`, and has the constants `p0_k`, `p1_k` and so on."""
    constants = {}
    for place, (form, solution) in enumerate(fits):
        if place:
            constants[f"x{place}"] = points[place]
        constants |= {f"{name}_{place}": value for name, value in form.named(solution.constants).items()}
    return constants


def _in_words(degree: Degree) -> str:
    return (
        f"a ratio of degree {degree[0]}/{degree[1]}" if degree[1] else f"a polynomial of degree {degree[0]}"
    )
