"""The best constants that a floating-point format can hold.

Moving each constant by whole units in its last place moves the error, to first order, over a lattice of
curves. Rounding the constants one by one is a poor way to find the lattice point nearest to the real
solution, since neighbouring powers can nearly cancel. In a basis that LLL has reduced, a short
search finds it.
"""

import numpy as np
from flint import fmpz_mat

from actcli.compute.fit.minimax import Problem, Solution, best_step
from actcli.formula.floats.formats import Format

_BEAM, _FINALISTS = 300, 16
_OFFSETS = np.arange(-2, 3)
_NEGLIGIBLE = 1e-5  # a share of the error


def representable(problem: Problem, real: Solution, dtype: Format) -> Solution:
    """Constants of the format, near the real ones.

    A constant that moves past a power of two has another spacing, so the search is repeated from its result.
    """
    best = _best_rounded(problem, real, real.constants[None, :], dtype)
    centre, spacing = real.constants, dtype.ulp(best.constants)
    for _ in range(4):
        if 100 * problem.noise < best.error <= 1.001 * real.error:
            break
        found = _search(problem, centre, spacing, restraint=real.error * 2.0 ** (-6 - dtype.digits))
        needed, candidates = dtype.ulp(found[0]), [found]
        if (needed > spacing).any():  # the format cannot hold that one, so look nearer too
            unit = min(problem.worst(found[0]), best.error) * 2.0**-dtype.digits
            candidates += [_search(problem, centre, spacing, share * unit) for share in (0.1, 1)]
        earlier, latest = best, _best_rounded(problem, real, np.vstack(candidates), dtype)
        best = latest if latest.error < best.error else best
        if not problem.form.is_linear and best.error < 0.99 * earlier.error:
            centre = best.constants  # the lattice is only right near where the error was linearised
        elif (needed == spacing).all():
            break
        spacing = needed
    return best


def _best_rounded(problem: Problem, real: Solution, candidates: np.ndarray, dtype: Format) -> Solution:
    """The best row once it is rounded. Of those that float64 cannot tell apart, the first."""
    rounded = dtype.round(np.clip(candidates, -dtype.largest, dtype.largest))
    errors = np.maximum(abs(problem.errors(rounded)).max(axis=1), 100 * problem.noise)
    constants = rounded[errors.argmin()]
    return real._replace(constants=constants, error=float(abs(problem.precise_errors(constants)).max()))


def _search(problem: Problem, centre: np.ndarray, spacing: np.ndarray, restraint: float) -> np.ndarray:
    """Rows of constants that are multiples of `spacing`, the most promising first.

    Each unit that a constant moves counts as an error of `restraint`, which keeps the exponents in place.
    """
    errors, jacobian = problem.precise_errors(centre), problem.jacobian(centre)
    if not np.isfinite(errors).all():
        return centre[None, :]
    step, least = best_step(errors, jacobian)
    size, count = max(least, 1e-3 * problem.noise, 1e-100), len(errors)
    # A constant near 0 has far finer steps than can matter.
    effects = np.maximum(abs(jacobian).max(axis=0), 1e-100)
    spacing = np.maximum(spacing, 2.0 ** np.floor(np.log2(_NEGLIGIBLE * size / effects)))
    origin = np.rint(centre / spacing) * spacing
    errors, step = errors + jacobian @ (origin - centre), step - (origin - centre)
    # The small terms keep the lattice of full rank where two constants cancel exactly.
    penalties = np.sqrt(count) * (restraint + 1e-14 * effects * spacing + 1e-9 * size)
    curves = np.vstack([jacobian * spacing, np.diag(penalties)])
    if not abs(curves).max() < 1e200 * size:  # one unit in the last place swamps the error
        return centre[None, :]
    moves, reduced = _reduced(curves / size)
    basis, triangle = np.linalg.qr(reduced * size)
    lattice = np.vstack([reduced[:count], reduced[count:] / np.sqrt(count)]) * size
    errors = np.append(errors, np.zeros(len(centre)))  # the rows of the penalties

    def ranked(points: np.ndarray) -> np.ndarray:
        return points[np.argsort(abs(errors + points @ lattice.T).max(axis=1), kind="stable")[:_FINALISTS]]

    toll = count * (0.03 * size) ** 2
    points = ranked(_nearest(triangle, np.linalg.solve(triangle, basis[:count].T @ (jacobian @ step)), toll))
    # Once the coarse directions are settled, the fine ones can make up for them.
    fine = len(triangle)
    while fine > 1 and abs(np.diag(triangle)[:fine]).max() > 0.01 * size * np.sqrt(count):
        fine -= 1
        aim = points[0].copy()
        aim[:fine] += best_step(errors + lattice @ aim, lattice[:, :fine])[0]
        points = ranked(np.vstack([points, _nearest(triangle, aim, toll)]))
    return origin + points @ moves.T * spacing


def _reduced(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers M that make the columns of curves @ M short and nearly orthogonal, and that product.

    The product cancels too much for floats, so it is taken from LLL's exact one.
    """
    basis, triangle = np.linalg.qr(curves)
    scaled = fmpz_mat([[int(value) for value in column] for column in triangle.T * 2.0**80])
    short, moves = (np.array(rows.tolist(), dtype=float).T for rows in scaled.lll(transform=True))
    return moves, basis @ short / 2.0**80


def _nearest(triangle: np.ndarray, aim: np.ndarray, toll: float) -> np.ndarray:
    """Whole-number rows k with |triangle @ (k - aim)| small: Babai's rounding, keeping a beam of choices.

    A choice other than the nearest pays a toll, or the beam would fill with points that hardly differ.
    """
    points, distances = aim[None, :], np.zeros(1)
    for place in reversed(range(len(aim))):
        row = triangle[place]
        ideal = aim[place] - (points - aim) @ row / row[place]
        choices = np.rint(ideal)[:, None] + _OFFSETS
        costs = (row[place] * (choices - ideal[:, None])) ** 2 + toll * (_OFFSETS != 0)
        totals = (distances[:, None] + costs).ravel()
        kept = np.argsort(totals, kind="stable")[:_BEAM]
        points, distances = points[kept // choices.shape[1]], totals[kept]
        points[:, place] = choices.ravel()[kept]
    return points
