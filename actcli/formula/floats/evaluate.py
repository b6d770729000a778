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

    Args:
        trees: the functions. What they share is computed once.
        x: inputs of any shape. Neighbouring values of a format are much quicker if they come as float32.
        goals: how good each tree's values must be. By default, right to 12 digits.
    """
    trees, goals = tuple(map(stable, trees)), goals or (DIGITS,) * len(trees)
    flat = x.ravel()
    with np.errstate(all="ignore"):
        finite = np.isfinite(flat)
        if np.count_nonzero(finite) == flat.size:
            results = _at_finite(trees, flat, goals)
        else:
            results = _at_finite(trees, np.where(finite, flat, 1), goals)
            others = np.flatnonzero(~finite)
            for tree, goal, result in zip(trees, goals, results):
                result[others] = _at_nonfinite(tree, flat[others], goal.rounding)
    return [result.reshape(x.shape) for result in results]


def _at_finite(trees: tuple[Node, ...], x: np.ndarray, goals: tuple[Goal, ...]) -> list[np.ndarray]:
    results = [np.empty(x.size) for _ in trees]
    pending: list[list[np.ndarray]] = [[] for _ in trees]
    for start in range(0, x.size, BLOCK):
        block = x[start : start + BLOCK]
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
            result[places] = _Retry(tree, x[places].astype(np.float64), goal).run() + 0.0
    return results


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
            return [local.estimate(x, goal.rounding) for local, goal in zip(found, goals) if local]
    return estimate(trees, x.astype(np.float64, copy=False))


def _shared_binade(least: float, greatest: float) -> tuple[int, int] | None:
    """The sign and exponent, if both have the same. 0 is in none."""
    exponent = math.frexp(least)[1]
    if least <= 0 <= greatest or exponent != math.frexp(greatest)[1]:
        return None
    return 1 if least > 0 else -1, exponent


class _Retry:
    """The values that float64 left in doubt. Each method takes places in x, and returns those still open."""

    def __init__(self, tree: Node, x: np.ndarray, goal: Goal) -> None:
        self.tree, self.x, self.goal = tree, x, goal
        self.result = np.empty(x.size)

    def run(self) -> np.ndarray:
        """Try long double, local approximations, a simplified tree and then Arb."""
        places = np.arange(self.x.size)
        if takes_long_double(self.tree):
            places = self._estimate(self.tree, places, np.longdouble)
        if places.size:
            places = np.concatenate([self._approximate(group) for group in _by_binade(self.x, places)])
        if places.size:
            self._settle(self._simplify(places))
        return self.result

    def _keep(self, guess: Estimate, places: np.ndarray) -> np.ndarray:
        self.result[places], doubts = self.goal.judge(guess, places.size)
        return places[doubts]

    def _estimate(self, form: Node, places: np.ndarray, number: type) -> np.ndarray:
        blocks = (places[start : start + BLOCK] for start in range(0, places.size, BLOCK))
        left = (self._keep(estimate((form,), self.x[block].astype(number))[0], block) for block in blocks)
        return np.concatenate([_NOWHERE, *left])

    def _approximate(self, group: np.ndarray) -> np.ndarray:
        from actcli.formula.floats.local import local_approximation

        x = self.x[group]
        binade = _shared_binade(x[0], x[-1]) if group.size >= _CROWD else None
        if not (binade and (found := local_approximation(self.tree, *binade))):
            return group
        short = x.astype(np.float32)
        return self._keep(found.estimate(short if (short == x).all() else x, self.goal.rounding), group)

    def _simplify(self, places: np.ndarray) -> np.ndarray:
        """The simplified tree equals the tree only where that is surely defined."""
        from actcli.formula.rigorous.algebra import simplify

        if (form := simplify(self.tree)) is self.tree:
            return places
        guess = estimate((self.tree,), self.x[places])[0]
        defined = np.broadcast_to(np.isfinite(guess.value + guess.error()), places.shape)
        left = np.union1d(self._estimate(form, places[defined], np.float64), places[~defined])
        return np.union1d(left, places[np.isnan(self.result[places])])

    def _settle(self, places: np.ndarray) -> None:
        from actcli.formula.floats.settle import settle_each

        distinct, repeats = np.unique(self.x[places], return_inverse=True)
        self.result[places] = np.array(settle_each(self.tree, distinct.tolist(), self.goal.rounding))[repeats]


def takes_long_double(tree: Node) -> bool:
    """Whether `estimate` gains digits from it."""
    primitives = (PRIMITIVES[part.op] for part in nodes(tree) if part.op in PRIMITIVES)
    return _HAS_LONG_DOUBLE and not any(primitive.own_error for primitive in primitives)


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
    """The limit at side*inf, or NaN if none is established."""
    from actcli.formula.floats.settle import settle
    from actcli.formula.rigorous.limits import limit

    found = limit(tree, None, side)
    if isinstance(found, Node):
        return settle(found, 0.0, rounding) + 0.0
    return float(rounding.round(np.array(found)))
