"""The real constants that make a form's largest error least.

Least squares gives a start. Each step then linearises the error in the constants, on a grid, and solves
the linear programme that makes its largest value least.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, least_squares, milp

from actcli.compute.fit.forms import Form
from actcli.compute.fit.target import Target
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.tree import const, parameter, substitute

_MOST_STEPS = 40
_SETTLED = 1e-4  # a gain below this share of the error is not worth a step
_NOISE = 1e-15  # of float64 evaluation, as a share of the function's size


class Solution(NamedTuple):
    constants: np.ndarray
    error: float  # on the grid; infinite if no constants were found
    converged: bool


class Problem:
    """A form and its target, on a grid."""

    def __init__(self, form: Form, target: Target, x: np.ndarray) -> None:
        self.form, self.target, self.x, self.y = form, target, x, target(x)
        self.weights = target.weights(self.y)
        self.noise = _NOISE * abs(self.weights * self.y).max()

    def errors(self, constants: np.ndarray) -> np.ndarray:
        """Weighted, and infinite if there is a pole. Several rows of constants give several rows."""
        columns = constants.T[..., None]
        values, denominator = self.form.at([self.form.tree, self.form.fraction[1]], self.x, columns)
        has_pole = (denominator.min(-1, keepdims=True) < 0) & (denominator.max(-1, keepdims=True) > 0)
        errors = (values - self.y) * self.weights
        return np.where(has_pole | np.isnan(errors), np.inf, errors)

    def worst(self, constants: np.ndarray) -> float:
        return float(abs(self.errors(constants)).max())

    def precise_errors(self, constants: np.ndarray) -> np.ndarray:
        """`errors`, in more than float64 if that would drown them."""
        errors = self.errors(constants)
        if abs(errors).max() > 100 * self.noise:
            return errors
        exact = {parameter(name): const(Fraction(value)) for name, value in zip(self.form.names, constants)}
        difference = substitute(self.form.tree, exact) - self.target.tree
        return np.nan_to_num(evaluate((difference,), self.x)[0]) * self.weights

    def jacobian(self, constants: np.ndarray) -> np.ndarray:
        return self.form.jacobian(self.form.tree, self.x, constants) * self.weights[:, None]


def solve(form: Form, target: Target, x: np.ndarray) -> tuple[Problem, Solution]:
    """The best constants, and the grid that they were found on: x, made finer around the error's peaks."""
    problem = Problem(form, target, x)
    descents = [descend(problem, constants) for constants in starts(problem)]
    best = min(descents, key=lambda solution: solution.error)
    tidy = best.constants.round(10) + 0.0  # an exact fit should say 1, and not 0.9999999999999994
    if problem.worst(tidy) <= problem.noise / 10:
        return problem, Solution(tidy, problem.worst(tidy), True)
    for _ in range(4):
        around = _around_peaks(problem.x, problem.errors(best.constants))
        finer = Problem(form, target, np.union1d(problem.x, around))
        if not best.error * 1.001 + problem.noise < finer.worst(best.constants) < np.inf:
            return finer, best._replace(error=finer.worst(best.constants))
        problem, best = finer, descend(finer, best.constants)
    return problem, best


def _peaks(errors: np.ndarray, most: int = 100) -> np.ndarray:
    """The places of the highest local maxima of the error's size."""
    sizes = np.pad(abs(errors), 1)
    places = np.flatnonzero((sizes[1:-1] >= sizes[:-2]) & (sizes[1:-1] >= sizes[2:]))
    return places[np.argsort(-abs(errors[places]), kind="stable")[:most]]


def _around_peaks(x: np.ndarray, errors: np.ndarray) -> np.ndarray:
    places = _peaks(errors, 40)
    return np.linspace(x[np.maximum(places - 1, 0)], x[np.minimum(places + 1, len(x) - 1)], 8)[1:-1].ravel()


def starts(problem: Problem) -> list[np.ndarray]:
    """The most promising first values: the user's if there are any, and what least squares finds."""
    form = problem.form
    guess = np.array([form.guess.get(name, 1.0) for name in form.names])
    given = [guess] if form.guess else []
    if form.is_rational:
        return [_ratio_start(problem), *given]
    random = np.random.default_rng(0).normal(size=(8, len(guess)))
    seeds = [guess, guess * 0.3 ** np.arange(len(guess)), guess * 0.1, *random]
    coarse = Problem(form, problem.target, problem.x[:: len(problem.x) // 150 + 1])
    found = sorted((_least_squares(coarse, seed) for seed in seeds), key=problem.worst)
    is_other = problem.worst(found[1]) > 1.01 * problem.worst(found[0])
    return [*found[: 2 if is_other else 1], *given]


def _least_squares(problem: Problem, seed: np.ndarray) -> np.ndarray:
    def errors(constants: np.ndarray) -> np.ndarray:
        return np.clip(problem.errors(constants), -1e30, 1e30)

    return least_squares(errors, seed, problem.jacobian, method="lm", ftol=1e-4, max_nfev=100).x


def _ratio_start(problem: Problem) -> np.ndarray:
    """The least-squares ratio. While that has a pole, its denominator loses its last constant."""
    form, x = problem.form, problem.x
    origin = np.zeros(len(form.names))
    in_denominator = np.flatnonzero(form.jacobian(form.fraction[1], x, origin).any(axis=0)).tolist()
    if in_denominator and not form.at(form.fraction, x, origin)[1].any():
        origin[in_denominator.pop(0)] = 1  # the two parts can be scaled together, so fix one constant
    is_free = origin == 0
    while True:
        rounds = _reweighted(problem, origin, is_free)
        errors = abs(problem.errors(rounds)).max(axis=1)
        if errors.argmin() or not in_denominator:
            return rounds[errors.argmin()]
        is_free[in_denominator.pop()] = False


def _reweighted(problem: Problem, origin: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """For a ratio N/D, rounds of least squares on N - f*D, which is linear. The first row is `origin`.

    Dividing by the last round's D makes that the error, and Lawson's weights then level its peaks.
    """
    form, x, y = problem.form, problem.x, problem.y
    top, bottom = (form.jacobian(part, x, origin) * is_free for part in form.fraction)
    top_at_origin, bottom_at_origin = form.at(form.fraction, x, origin)
    matrix, wanted = top - y[:, None] * bottom, y * bottom_at_origin - top_at_origin
    denominator, emphasis, found = np.ones_like(x), np.ones_like(x), [origin]
    for round_ in range(12 if bottom.any() else 1):
        weights = problem.weights * np.sqrt(emphasis) / denominator
        if not np.isfinite(weights[:, None] * matrix).all():
            break
        basis, to_constants = _orthonormal(weights[:, None] * matrix)
        step = to_constants @ (basis.T @ np.nan_to_num(weights * wanted))
        found.append(origin + step)
        denominator = abs(bottom_at_origin + bottom @ step)
        if round_ > 2:
            emphasis *= abs(matrix @ step - wanted) * problem.weights / denominator
            emphasis = emphasis / emphasis.max() + 1e-6
    return np.array(found)


def _orthonormal(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal basis of the columns, and the matrix T with matrix @ T = basis."""
    scales = abs(matrix).max(axis=0)
    scales[scales < 1e-290] = np.inf
    left, sizes, right = np.linalg.svd(matrix / scales, full_matrices=False)
    kept = sizes > 1e-15 * sizes[0]
    return left[:, kept], right[kept].T / sizes[kept] / scales[:, None]


def descend(problem: Problem, constants: np.ndarray) -> Solution:
    """Steps from these constants to a local minimum of the largest error."""
    error, reach = problem.worst(constants), 1e3
    for _ in range(_MOST_STEPS):
        if error <= 10 * problem.noise or error == np.inf:
            return Solution(constants, error, error < np.inf)
        step, promised = best_step(problem.errors(constants), problem.jacobian(constants), reach)
        trials = constants + 0.5 ** np.arange(12)[:, None] * step
        errors = abs(problem.errors(trials)).max(axis=1)
        is_settled = min(error, errors.min()) - promised <= _SETTLED * error + 10 * problem.noise
        if errors.min() < error:
            constants, error = trials[errors.argmin()], float(errors.min())
        elif not is_settled:
            reach /= 30
        if is_settled or reach < 1e-3:
            return Solution(constants, error, bool(is_settled))
    return Solution(constants, error, False)


def best_step(errors: np.ndarray, jacobian: np.ndarray, reach: float = 1e3) -> tuple[np.ndarray, float]:
    """The step that makes max |errors + jacobian @ step| least, and that least value.

    The programme holds only the rows near the peaks, and gains rows until no other is higher.
    `reach` limits the step, in units that change the errors by their own size.
    """
    scale = abs(errors).max()
    basis, to_step = _orthonormal(jacobian)
    count, sizes = basis.shape[1], abs(basis).max(axis=0)
    if not (scale and count):
        return np.zeros(jacobian.shape[1]), scale
    basis, errors, moves = basis / sizes, errors / scale, np.zeros(count)
    rows = np.linspace(0, len(errors) - 1, 3 * count + 10).astype(int)
    bounds, level = Bounds([-reach] * count + [0], reach * np.append(np.ones(count), np.inf)), 0.0
    for _ in range(20):
        left = errors + basis @ moves
        if abs(left).max() <= level * (1 + _SETTLED / 2) + 1e-6:
            break
        rows = np.union1d(rows, np.clip(_peaks(left)[:, None] + [-3, -1, 0, 1, 3], 0, len(errors) - 1))
        signed = np.concatenate([basis[rows], -basis[rows]])
        limits = np.concatenate([-errors[rows], errors[rows]])
        within = LinearConstraint(np.column_stack([signed, -np.ones(len(signed))]), ub=limits)
        found = milp(np.eye(count + 1)[-1], constraints=within, bounds=bounds, options={"presolve": False})
        if found.x is None:
            break
        moves, level = found.x[:-1], found.x[-1]
    return to_step @ (moves / sizes) * scale, level * scale
