"""The sign of a smooth tree without x: numerically if it is not 0, by algebra if it is."""

import math
from functools import lru_cache

from flint import arb

from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.balls import PRECISIONS, ball_at, sign_of, to_fraction, working_precision
from actcli.formula.rigorous.branches import Place
from actcli.formula.rigorous.intervals import WHOLE_LINE, enclose
from actcli.formula.tree import Node, X, substitute


@lru_cache(maxsize=8192)
def constant_sign(tree: Node) -> int | None:
    """The tree must be defined. None if its sign cannot be established."""
    if tree.op == "const":
        return (tree.value > 0) - (tree.value < 0)
    for precision in PRECISIONS:
        with working_precision(precision):
            sign = sign_of(ball_at(tree, arb(0)))
            if sign is None:
                sign = sign_of(ball_at(simplify(tree), arb(0)))
        if sign is not None:
            return sign
    with working_precision():  # no ball holds exp(exp(1e6)), but an interval may end at infinity
        return enclose(tree, WHOLE_LINE).sign


def constant_floor(tree: Node) -> int | None:
    """Lemma: a number less than 1 from the integer n has the floor n - 1 if it is below n, and else n."""
    if tree.op == "const":
        return math.floor(tree.value)
    with working_precision(PRECISIONS[2]):
        ball = ball_at(tree, arb(0))
        if ball is None or not (ball.rad() < 0.25 and abs(ball) < arb(2) ** 20_000):
            return None
        nearest = int(to_fraction((ball + 0.5).mid().floor()))
    side = constant_sign(tree - nearest)
    return None if side is None else nearest - (side < 0)


def place_at(point: Node) -> Place:
    """The place where x equals a constant."""
    return Place(
        lambda tree: constant_sign(substitute(tree, {X: point})),
        lambda tree: constant_floor(substitute(tree, {X: point})),
    )
