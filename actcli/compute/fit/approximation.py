"""From what was asked for (a form, a degree, segments or a tolerance) to a finished approximation."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from actcli.compute.fit.asymptotes import Asymptotes
from actcli.compute.fit.forms import Form, above, below, operations, ratio_form, without_powers
from actcli.compute.fit.lattice import representable
from actcli.compute.fit.minimax import Problem, Solution, solve, starts
from actcli.compute.fit.segments import Pieces
from actcli.compute.fit.target import Ends, Symmetry, Target
from actcli.errors import Error
from actcli.formula.floats.formats import FLOAT64
from actcli.formula.tree import ZERO, Node
from actcli.wording import option

Degree = tuple[int, int]  # of the numerator and the denominator
_SEARCHED = [(p, q) for p in range(25) for q in range(13) if not q or p + q <= 26]
_MOST_NEAR_MISSES = 6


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

    def by_form(self, typed: Form) -> Approximation:
        form = Form(self.target.rounded(without_powers(typed.tree)), typed.names, typed.guess)
        self.target.check_zeros(form, self.window)
        if self.asymptotes.tails and (solution := self._without_clamp(form)):
            tree = self.target.filled(form, solution.constants)
            guarded = self.asymptotes.joined(tree, self._far_ends())
            constants = dict(zip(form.names, solution.constants.tolist()))
            return Approximation(tree, guarded, constants, "the form", self.window, *solution[1:])
        return self._with_clamp(form, "the form")

    def _far_ends(self) -> Ends:
        """Beyond these, the format cannot tell the function from its asymptotes."""
        return self.asymptotes.ends(2.0 ** -((self.target.dtype or FLOAT64).digits + 1))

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
        return self._solved(Form(form.tree, form.names, dict(zip(form.names, pilot.constants))), x)

    def by_degree(self, degree: Degree) -> Approximation:
        form = self._ratio(degree, self.target.symmetry(self.window), self.window)
        if not form:
            raise Error(
                f"a fit of degree {degree[0]} to {self.target.label} has no constant to choose.",
                f"Raise {option('degree')}.",
            )
        self.target.check_zeros(form, self.window)
        return self._with_clamp(form, _in_words(degree))

    def _ratio(self, degree: Degree, symmetry: Symmetry, ends: Ends) -> Form | None:
        # A kernel for the whole line keeps a function's zero at 0, though a shift would lower the error.
        keeps_zero = bool(self.asymptotes.tails) and symmetry.step == 2 and self.target.order_of_zero > 0
        least = max(self.target.shared_powers(ends), keeps_zero)
        powers = [power for power in range(symmetry.first, degree[0] + 1, symmetry.step) if power >= least]
        if not powers:
            return None
        return ratio_form(symmetry.base, powers, range(symmetry.step, degree[1] + 1, symmetry.step))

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
        ends = asymptotes.trimmed(core, ends, solution.error) if asymptotes.tails else ends
        tree = asymptotes.joined(core, ends)
        constants = dict(zip(form.names, solution.constants.tolist()))
        error = max(solution.error, asymptotes.error_at(ends))
        return Approximation(tree, tree, constants, shape, ends, error, solution.converged)

    def by_segments(self, count: int, degree: int) -> Approximation:
        target = self.target
        if degree < target.shared_powers(self.window):
            raise target.unshared_zero(0)
        target.check_zeros(ratio_form(ZERO, [target.shared_powers(self.window)]), self.window)
        first, *inner, last = Pieces(target, self.asymptotes, degree).breakpoints(count)
        points = sorted({first, *(target.short(x, 9) for x in inner), last})
        trees, solutions, constants = [], [], dict[str, float]()
        for place, ends in enumerate(pairwise(points)):
            form = ratio_form(ZERO, range(target.shared_powers(ends), degree + 1))
            inside = np.clip(target.grid(ends, 200), *np.nextafter(ends, ends[::-1]))  # it may jump at an end
            solutions.append(solution := self._solved(form, inside))
            trees.append(target.filled(form, solution.constants))
            constants |= {f"x{place}": ends[0]} if place else {}
            constants |= {f"{name}_{place}": float(c) for name, c in zip(form.names, solution.constants)}
        tree = self.asymptotes.joined(self._chosen(trees, points[1:-1]), (first, last))
        shape = f"{len(trees)} segment{'s' if len(trees) > 1 else ''} of degree {degree}"
        error, converged = max(s.error for s in solutions), all(s.converged for s in solutions)
        return Approximation(tree, tree, constants, shape, (first, last), error, converged)

    def _chosen(self, trees: Sequence[Node], edges: Sequence[float]) -> Node:
        """A binary search for the piece that holds x. A breakpoint is in the right one, but for a jump."""
        if not edges:
            return trees[0]
        middle = len(edges) // 2
        left = self._chosen(trees[: middle + 1], edges[:middle])
        right = self._chosen(trees[middle + 1 :], edges[middle + 1 :])
        edge = edges[middle]
        at, after = self.target(np.array([edge, edge + 1e-13 * (1 + abs(edge))]))
        if abs(after - at) > 1e-9 * (1 + abs(at)):
            return above(self.target.number(edge), right, left)
        return below(self.target.number(edge), left, right)

    def by_tolerance(self, tolerance: float) -> Approximation:
        """The polynomial or ratio with the fewest operations that meets it, or else the best one seen."""
        grid = self.target.grid(self.asymptotes.ends(tolerance), 300)
        screened: list[tuple[float, Degree]] = []
        misses: list[Approximation] = []
        for degree, form in self._cheapest_first():
            problem = Problem(form, self.target, grid)
            screened.append((problem.worst(starts(problem)[0]), degree))
            # Least squares comes within a small factor of the least error, for much less work.
            if screened[-1][0] > 5 * tolerance or solve(form, self.target, grid)[1].error > tolerance:
                continue
            found = self._as_it_runs(self.by_degree(degree))
            if found.error <= tolerance:
                return found
            misses.append(found)
            if len(misses) == _MOST_NEAR_MISSES:
                break
        if not misses or self.target.dtype:
            misses += [
                self._as_it_runs(self.by_degree(degree)) for degree in _promising(screened, self.target)
            ]
        return min(misses, key=lambda miss: miss.error)

    def _cheapest_first(self) -> Iterator[tuple[Degree, Form]]:
        symmetry = self.target.symmetry(self.window)
        forms: dict[Node, tuple[Degree, Form]] = {}
        for degree in _SEARCHED:
            if form := self._ratio(degree, symmetry, self.window):
                forms.setdefault(form.tree, (degree, form))
        ordered = sorted(forms, key=lambda tree: (operations(tree), forms[tree][0][1]))
        self.target.check_zeros(forms[ordered[-1]][1], self.window)
        return (forms[tree] for tree in ordered)

    def _as_it_runs(self, found: Approximation) -> Approximation:
        """With the error of rounding each step added, and a margin for the inputs that were not sampled."""
        if not self.target.dtype:
            return found._replace(error=1.001 * found.error)
        rounding = max(self.target.rounded_error(found.tree, found.ends) - found.error, 0)
        margin = 1.3 if self.target.dtype.is_native else 1  # the sample holds most of a narrow format
        return found._replace(error=1.001 * found.error + margin * rounding)


def _promising(screened: Sequence[tuple[float, Degree]], target: Target) -> list[Degree]:
    """The most accurate degree, and the cheapest whose error would be lost in the format's rounding."""
    enough = 2.0 ** -(target.dtype or FLOAT64).digits
    return [*[degree for error, degree in screened if error < enough][:2], min(screened)[1]]


def _in_words(degree: Degree) -> str:
    return (
        f"a ratio of degree {degree[0]}/{degree[1]}" if degree[1] else f"a polynomial of degree {degree[0]}"
    )
