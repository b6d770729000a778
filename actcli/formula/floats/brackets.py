"""A quick way through float64 steps whose result is rounded to a narrower format, as in much C code.

To round a named function correctly to float64 takes up to microseconds, and its last bit hardly
ever reaches the result. So each value is carried as a bracket: a list of one array, or of a lower
and an upper one. Only where the result's two ends differ are the steps done one by one.

Lemma: a step that is monotonic in each operand stays so when it is rounded. Its least and greatest
results are then among those at the ends of its operands' brackets. NaN marks where that fails.
"""

from functools import reduce
from itertools import product

import numpy as np

from actcli.formula.floats.evaluate import Goal, first_guesses
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.floats.stable import stable
from actcli.formula.floats.stepwise import Step, Stepwise, named_body
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import Node, X, node

Bracket = list[np.ndarray]


class Bracketed(Stepwise):
    """Gives the same results as Stepwise."""

    def __init__(self, typed: tuple[Node, ...], dtype: Format, inner: Format | None = None) -> None:
        super().__init__(typed, dtype, inner)
        self.bracketed: dict[Node, Node] = {}  # the float64 named functions, and their bodies
        if dtype is FLOAT64:
            return
        wide: set[Node] = set()  # all that may have two ends
        for tree, *_ in self.steps:
            if not wide.isdisjoint(_non_monotonic_operands(tree)):
                self.bracketed = {}
                break
            if (body := named_body(tree)) and body is not node("sqrt", X) and self.formats[tree] is FLOAT64:
                self.bracketed[tree] = stable(body)
            if tree in self.bracketed or not wide.isdisjoint(tree.args):
                wide.add(tree)

    def __call__(self, x: np.ndarray) -> list[np.ndarray]:
        if not (self.bracketed and x.size):
            return super().__call__(x)
        with np.errstate(all="ignore"):
            brackets = self._brackets(x)
        results = [np.broadcast_to(bracket[0], x.shape).copy() for bracket in brackets]
        is_open = np.zeros(x.shape, bool)
        for bracket in brackets:
            if len(bracket) > 1:
                is_open |= bracket[0] != bracket[1]
        if is_open.any():
            for result, settled in zip(results, super().__call__(x[is_open])):
                result[is_open] = settled
        return results

    def _brackets(self, x: np.ndarray) -> list[Bracket]:
        """Of each root, rounded to the format of the results."""
        values = {tree: [value] for tree, value in self.constants.items()}
        values[X] = [x.astype(self.dtype.storage, copy=False)]
        for tree, step, args, spent in self.steps:
            operands = [values[arg] for arg in args]
            values[tree] = _hull(tree, self._corners(tree, step, operands), operands)
            for arg in spent:
                del values[arg]
        return [[self.dtype.store(end) for end in values[root]] for root in self.roots]

    def _corners(self, tree: Node, step: Step, operands: list[Bracket]) -> list[np.ndarray]:
        if body := self.bracketed.get(tree):
            return [end for u in operands[0] for end in _named(body, u) or [step(u)]]
        return [step(*corner) for corner in product(*operands)]


def _non_monotonic_operands(tree: Node) -> tuple[Node, ...]:
    """The operands in which the step is not known to be monotonic."""
    if body := named_body(tree):
        is_primitive = body.op in PRIMITIVES and body.args == (X,)
        return () if is_primitive and PRIMITIVES[body.op].shape in ("rising", "falling") else tree.args
    return tree.args[:2] if tree.op in ("select", "pow") else ()


def _named(body: Node, u: np.ndarray) -> Bracket | None:
    """A bracket round a named function of u, or None if it is as quick to round it correctly."""
    ends = u.min(), u.max()
    if not np.isfinite(ends).all():
        return None
    (guess,) = first_guesses((body,), u.astype(np.float64, copy=False), (Goal(FLOAT64),), ends)
    if guess.outside is not None:
        return None
    value = np.atleast_1d(guess.value) + 0.0
    if guess.exact:
        return [value]
    error = 3 * guess.error()  # these sums are rounded too
    return [
        value - error,
        value + (error if guess.absolute is None else np.where(error < np.inf, error, np.nan)),
    ]


def _hull(tree: Node, corners: Bracket, operands: list[Bracket]) -> Bracket:
    """The bracket of a step, from its results at every choice of its operands' ends."""
    if len(corners) == 1:
        return corners
    lo, hi = reduce(np.minimum, corners), reduce(np.maximum, corners)
    if tree.op == "div" and len(operands[1]) > 1:  # a pole may lie between the ends
        hi = np.where(operands[1][0] * operands[1][1] > 0, hi, np.nan)
    if tree.op in ("mul", "fma", "div") and not np.isfinite(lo.min() + hi.max()):  # and so may 0*inf or 0/0
        hi = np.where(np.isfinite(lo + hi), hi, np.nan)
    return [lo, hi]
