"""Right digits for any tree: float64 with an error bound, then more precision where that is too wide."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from actcli.formula.floats.arrays import Estimate, Floats, estimate
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.floats.stable import stable
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import Node, nodes

BLOCK = 1 << 16  # values at a time, so that the temporaries stay in cache
_CROWD = 256  # values in one binade: for fewer, a local approximation costs more to prove than it saves
_RELATIVE, _ABSOLUTE = 5e-13, 1e-310  # inside the promised 1e-12 and 2.3e-308
_HAS_LONG_DOUBLE = np.finfo(np.longdouble).nmant == 63  # x86's, done in hardware
_NOWHERE = np.empty(0, np.intp)


class Goal(NamedTuple):
    """How good a value must be. By default, to 12 digits."""

    rounding: Format | None = None  # correctly rounded to this
    threshold: float | None = None  # only on the right side of plus and minus this

    def judge(self, guess: Estimate, size: int) -> tuple[Floats, np.ndarray]:
        """The values, and the places of those that may fall short. The caller ignores numpy's errors."""
        values, doubts = (
            _rounded(guess, self.rounding) if self.rounding else (guess.value, self._doubts(guess))
        )
        if guess.outside is not None:
            values = np.where(guess.outside, np.nan, values)
            doubts = None if doubts is None else doubts & ~guess.outside
        if doubts is None or not doubts.any():
            return values, _NOWHERE
        return values, np.flatnonzero(np.broadcast_to(doubts, size))

    def _doubts(self, guess: Estimate) -> Floats | None:
        if guess.absolute is None and guess.relative < _RELATIVE:
            return None
        if self.threshold is not None:
            return ~(abs(abs(guess.value) - self.threshold) >= guess.error())
        absolute = 0 if guess.absolute is None else guess.absolute
        return ~(absolute < (_RELATIVE - guess.relative) * abs(guess.value) + _ABSOLUTE)


DIGITS = Goal()


def _rounded(guess: Estimate, rounding: Format) -> tuple[Floats, Floats | None]:
    """Lemma: rounding keeps order, so what lies between two values that round alike rounds so too."""
    if guess.exact:
        return rounding.store(guess.value), None
    if guess.absolute is None and not math.isnan(rounding.overflow):
        margin = guess.value.dtype.type(3 * guess.relative)
        low, high = (rounding.scaled(guess.value, 1 + side * margin) for side in (-1, 1))
        return low, low != high
    error = 3 * guess.error()  # these sums are rounded too
    low, high = rounding.store(guess.value - error), rounding.store(guess.value + error)
    doubts = low != high
    if math.isnan(rounding.overflow):
        doubts &= ~(abs(guess.value) - error > 2 * rounding.largest)
    return low, doubts


def evaluate(trees: tuple[Node, ...], x: np.ndarray, goals: tuple[Goal, ...] = ()) -> list[np.ndarray]:
    """Each tree at every x, in float64: its limit at an infinity, and NaN outside its domain.

    Neighbouring values of a format are much quicker if they come as float32.
    """
    trees, goals = tuple(map(stable, trees)), goals or (DIGITS,) * len(trees)
    flat = x.ravel()
    results = [np.empty(flat.size) for _ in trees]
    pending: list[list[np.ndarray]] = [[] for _ in trees]
    with np.errstate(all="ignore"):
        finite = np.isfinite(flat)
        odd = None if np.count_nonzero(finite) == flat.size else np.flatnonzero(~finite)
        inputs = flat if odd is None else np.where(finite, flat, 1)
        for start in range(0, flat.size, BLOCK):
            block = inputs[start : start + BLOCK]
            ends = (block.min(), block.max()) if x.dtype == np.float32 else None
            guesses = first_guesses(trees, block, goals, ends)
            for guess, goal, result, waiting in zip(guesses, goals, results, pending):
                values, doubts = goal.judge(guess, block.size)
                np.add(values, 0.0, out=result[start : start + BLOCK])  # drops the sign of a zero
                if doubts.size:
                    waiting.append(start + doubts)
        for tree, goal, result, waiting in zip(trees, goals, results, pending):
            if waiting:
                places = np.concatenate(waiting)
                result[places] = _recompute(tree, inputs[places].astype(np.float64), goal) + 0.0
            if odd is not None:
                result[odd] = _at_nonfinite(tree, flat[odd], goal.rounding)
    return [result.reshape(x.shape) for result in results]


def value_at(tree: Node, x: float) -> float:
    return float(evaluate((tree,), np.array([x], np.float64))[0][0])


def first_guesses(
    trees: tuple[Node, ...], x: np.ndarray, goals: tuple[Goal, ...], ends: tuple[float, float] | None
) -> list[Estimate]:
    """In float64, or from local approximations if the `ends` of x show a crowd of values in one binade."""
    if ends and x.size >= _CROWD and (binade := _shared_binade(*ends)):
        from actcli.formula.floats.local import local_approximation

        found = [local_approximation(tree, *binade) for tree in trees]
        if all(found):
            return [each.estimate(x, goal.rounding) for each, goal in zip(found, goals) if each]
    return estimate(trees, x.astype(np.float64, copy=False))


def _shared_binade(least: float, greatest: float) -> tuple[int, int] | None:
    """The sign and exponent, if both have the same. 0 is in none."""
    exponent = math.frexp(least)[1]
    if least <= 0 <= greatest or exponent != math.frexp(greatest)[1]:
        return None
    return 1 if least > 0 else -1, exponent


def _recompute(tree: Node, x: np.ndarray, goal: Goal) -> np.ndarray:
    """Try long double, local approximations, a simplified tree and then Arb, each on the points left."""
    result, places = np.empty(x.size), np.arange(x.size)

    def keep(guess: Estimate, places: np.ndarray) -> np.ndarray:
        result[places], doubts = goal.judge(guess, places.size)
        return places[doubts]

    def attempt(form: Node, places: np.ndarray, number: type) -> np.ndarray:
        blocks = (places[start : start + BLOCK] for start in range(0, places.size, BLOCK))
        left = (keep(estimate((form,), x[block].astype(number))[0], block) for block in blocks)
        return np.concatenate([_NOWHERE, *left])

    if takes_long_double(tree):
        places = attempt(tree, places, np.longdouble)
    if not places.size:
        return result
    from actcli.formula.floats.local import local_approximation
    from actcli.formula.floats.settle import settle_each
    from actcli.formula.rigorous.algebra import simplify

    def by_approximation(group: np.ndarray) -> np.ndarray:
        binade = _shared_binade(x[group[0]], x[group[-1]])
        if group.size < _CROWD or not (binade and (found := local_approximation(tree, *binade))):
            return group
        short = x[group].astype(np.float32)
        return keep(found.estimate(short if (short == x[group]).all() else x[group], goal.rounding), group)

    places = np.concatenate([by_approximation(group) for group in _by_binade(x, places)])
    if places.size and (form := simplify(tree)) is not tree:  # equal only where the tree is surely defined
        guess = estimate((tree,), x[places])[0]
        defined = np.broadcast_to(np.isfinite(guess.value + guess.error()), places.shape)
        left = attempt(form, places[defined], np.float64)
        places = np.union1d(np.union1d(left, places[~defined]), places[np.isnan(result[places])])
    distinct, repeats = np.unique(x[places], return_inverse=True)
    result[places] = np.array(settle_each(tree, distinct.tolist(), goal.rounding))[repeats]
    return result


def takes_long_double(tree: Node) -> bool:
    """Whether `estimate` gains digits from it."""
    return _HAS_LONG_DOUBLE and not any(PRIMITIVES[n.op].own_error for n in nodes(tree) if n.op in PRIMITIVES)


def _by_binade(x: np.ndarray, places: np.ndarray) -> list[np.ndarray]:
    places = places[np.argsort(x[places], kind="stable")]
    changes = np.diff(np.frexp(x[places])[1]) | (np.diff(np.sign(x[places])) != 0)
    return np.split(places, np.flatnonzero(changes) + 1)


def _at_nonfinite(tree: Node, x: np.ndarray, rounding: Format | None) -> np.ndarray:
    result = np.full(x.size, np.nan)
    for side in (-1, 1):
        if (x == side * np.inf).any():
            result[x == side * np.inf] = value_at_infinity(tree, side, rounding or FLOAT64)
    return result


@lru_cache(maxsize=1024)
def value_at_infinity(tree: Node, side: int, rounding: Format = FLOAT64) -> float:
    from actcli.formula.floats.settle import settle
    from actcli.formula.rigorous.limits import limit

    found = limit(tree, None, side)
    if isinstance(found, Node):
        return settle(found, 0.0, rounding) + 0.0
    return float(rounding.round(np.array(found)))
