"""The polynomial or ratio with the fewest operations that meets a tolerance."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from actcli.compute.fit.approximation import Approximation, Degree, Fitter
from actcli.compute.fit.forms import Form, operations
from actcli.compute.fit.minimax import Problem, solve, starts
from actcli.compute.fit.target import Ends, Target
from actcli.errors import Error
from actcli.formula.tree import Node, X, node

_SEARCHED = [(p, q) for p in range(25) for q in range(13) if not q or p + q <= 26]
_MOST_NEAR_MISSES = 6


def cheapest(fitter: Fitter, tolerance: float) -> Approximation:
    """If none meets it, the best one that was seen."""
    target = fitter.target
    aim = max(tolerance, _rounding_floor(target, fitter.window))  # higher degrees would only round more
    grid = target.grid(fitter.asymptotes.ends(aim), 300)
    screened: dict[Degree, float] = {}
    tried: list[Approximation] = []
    for degree, form in _cheapest_first(fitter):
        problem = Problem(form, target, grid)
        screened[degree] = problem.worst(starts(problem)[0])
        # Least squares comes within a small factor of the least error, for much less work.
        if screened[degree] > 5 * aim or solve(form, target, grid)[1].error > aim:
            continue
        tried += _fits(fitter, [degree])
        if tried and fitter.as_it_runs(tried[-1]) <= tolerance:
            return tried[-1]
        if len(tried) == _MOST_NEAR_MISSES:
            break
    # In a format, a lower degree may round so much less that it is the better one.
    levels = [4 * aim, 16 * aim, 64 * aim] if target.dtype else []
    if not tried:
        levels.append(0)
    tried += _fits(fitter, dict.fromkeys(_first_within(level, screened) for level in levels))
    return min(tried, key=fitter.as_it_runs) if tried else fitter.by_degree(next(iter(screened)))


def _fits(fitter: Fitter, degrees: Iterable[Degree]) -> Iterator[Approximation]:
    """Without those that do not converge."""
    for degree in degrees:
        with suppress(Error):
            yield fitter.by_degree(degree)


def _cheapest_first(fitter: Fitter) -> list[tuple[Degree, Form]]:
    """A symmetry makes several degrees alike, and only the first of those is kept."""
    forms: dict[Node, tuple[Degree, Form]] = {}
    for degree in _SEARCHED:
        if form := fitter.ratio(degree):
            forms.setdefault(form.tree, (degree, fitter.centred(form)))
    ordered = sorted(forms.values(), key=lambda pair: (operations(pair[1].tree), pair[0][1]))
    fitter.target.check_zeros(ordered[-1][1], fitter.zeros)
    return ordered


def _first_within(level: float, errors: dict[Degree, float]) -> Degree:
    """Or else the most accurate."""
    return min(errors, key=lambda degree: max(errors[degree], level))


def _rounding_floor(target: Target, ends: Ends) -> float:
    """The error of the true values, rounded once. No code in the format does better."""
    if not target.dtype:
        return 0.0
    return target.rounded_error(node("call", X, value=target.tree), ends)
