"""Evaluate a tree at one point in Arb's ball arithmetic, at the `working_precision`.

None means surely outside the domain. A ball that is not finite means that this precision cannot tell.
"""

import math
import os
import threading
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Literal

from flint import arb, ctx, fmpq

from actcli.formula.primitives import PRIMITIVES, Primitive
from actcli.formula.tree import Elementary, Node, TypedOnly, elementary, interpret

PRECISIONS = (128, 384, 1280, 5120)  # 1280 bits show that a sum of terms near 1 is below the least float
SERIES_LENGTH = 32  # Arb cuts every power series to this many terms
_lock = threading.RLock()
_UNSURE = arb("nan")
_OtherOp = Literal["div", "select", "pow", "floor", "tie", "x", "parameter"] | Elementary | TypedOnly


def _renew_lock() -> None:
    """The child of a fork has lost the other threads, so a lock that one of them held would stay held."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


class working_precision:
    """Wraps every use of Arb, whose settings belong to the whole process. One thread is inside at a time."""

    def __init__(self, bits: int = PRECISIONS[0]) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        self.lock = _lock
        self.lock.acquire()
        self.before = ctx.prec, ctx.cap
        ctx.prec, ctx.cap = self.bits, SERIES_LENGTH

    def __exit__(self, *_: object) -> None:
        ctx.prec, ctx.cap = self.before
        self.lock.release()


def to_ball(value: Fraction) -> arb:
    return arb(fmpq(value.numerator, value.denominator))


def to_fraction(exact: arb) -> Fraction:
    """The value of a ball that has no radius."""
    mantissa, exponent = exact.man_exp()
    return int(mantissa) * Fraction(2) ** int(exponent)


@lru_cache(maxsize=4096)
def _constant(tree: Node, precision: int) -> arb:
    return to_ball(tree.value)


def sign_of(ball: arb | None) -> int | None:
    """-1, 0 or 1 if all of the ball has that sign."""
    if ball is None:
        return None
    return 1 if ball > 0 else -1 if ball < 0 else 0 if ball.is_zero() else None


def ball_at(tree: Node, x: arb) -> arb | None:
    """A ball that holds the tree's value at every point of `x`."""
    return interpret((tree,), lambda part, *args: x if part.op == "x" else ball_step(part, args))[0]


def balls_at(tree: Node, xs: list[arb]) -> list[arb | None]:
    """`ball_at` for many points, with one walk of the tree."""

    def step(part: Node, *args: list[arb | None]) -> list[arb | None]:
        if not part.varies:
            return [ball_step(part, tuple(arg[0] for arg in args))] * len(xs)
        return [ball_step(part, point) for point in zip(*args)] if args else xs

    return interpret((tree,), step)[0]


def ball_step(tree: Node, args: tuple[arb | None, ...]) -> arb | None:
    """One node's ball, from those of its arguments.

    Lemma: a finite result holds the value for all arguments in their balls, and all are in the domain.
    """
    op = tree.op
    if op == "const":
        return _constant(tree, ctx.prec)
    if op == "pi":
        return arb.pi()
    a, b = args[0], args[1] if len(args) > 1 else args[0]
    if a is None or b is None:
        return None
    if op == "add":  # these three pass on a ball that is not finite by themselves
        return a + b
    if op == "mul":
        return a * b
    if op == "neg":
        return -a
    return _finite_step(op, a, b, args) if a.is_finite() and b.is_finite() else _UNSURE


def _finite_step(op: _OtherOp, a: arb, b: arb, args: tuple[arb | None, ...]) -> arb | None:
    match op:
        case "div":
            return None if b.is_zero() else a / b
        case "select":
            return _select(a, b, *args[2:])
        case "pow":
            return _power(a, b)
        case "floor":
            return a.floor()
        case "tie" | "x":
            return a
    return _primitive(PRIMITIVES[elementary(op)], a)


def _primitive(primitive: Primitive, u: arb) -> arb | None:
    if primitive.domain and primitive.start > -math.inf:
        side = sign_of(u - primitive.start)
        if side not in primitive.domain.signs:
            return _UNSURE if side is None else None
    return primitive.ball(u)


def _select(a: arb, b: arb, *branches: arb | None) -> arb | None:
    below, equal, above = branches
    if a < b:
        return below
    if a > b:
        return above
    return equal if a == b else _any_of(branches)


def _any_of(branches: tuple[arb | None, ...]) -> arb:
    """Still narrow where the branches meet, as those of max do."""
    return _UNSURE if any(branch is None for branch in branches) else reduce(arb.union, branches)


def _power(base: arb, exponent: arb) -> arb | None:
    if base.is_zero():
        return {-1: None, 0: arb(1), 1: arb(0), None: _UNSURE}[sign_of(exponent)]
    if base < 0 and not exponent.contains_integer():
        return None
    if base.contains(0) and exponent.is_integer() and exponent > 0:
        return arb(0, (base.abs_upper() ** exponent).upper())
    return base**exponent if base > 0 or exponent.is_integer() else _UNSURE


def is_huge(constant: Node, digits: int) -> bool:
    """Whether a constant is above 10**digits, or too large even to bound."""
    with working_precision(PRECISIONS[1]):
        value = ball_at(constant, arb(0))
        return value is not None and not abs(value) < arb(10) ** digits
