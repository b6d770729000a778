"""The values of a tree as typed at given points: exact while the steps are rational, then in Arb's balls.

So 0.3//0.1 is 3, which no ball around 0.1 can show. Nothing is folded or simplified here.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from flint import arb, fmpq

from actcli.formula.rigorous.balls import ball_step
from actcli.formula.tree import Node, Op, interpret

Value: TypeAlias = fmpq | arb | None  # None is surely outside the domain
_MOST_BITS = 4096  # a longer fraction goes on as a ball


def rational(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def values_at(tree: Node, xs: Sequence[fmpq | arb]) -> list[arb | None]:
    """Each ball holds the value at every point of its x. One that is not finite tells nothing."""
    return [arb(value) if type(value) is fmpq else value for value in _walk(tree, xs)] if xs else []


def _walk(tree: Node, xs: Sequence[Value]) -> Sequence[Value]:
    def step(part: Node, *args: Sequence[Value]) -> Sequence[Value]:
        if part.op == "call":
            return _walk(part.value, args[0])
        if part.op == "const":
            return [rational(part.value)] * len(xs)
        if not part.varies:
            return [_step(part, *(arg[0] for arg in args))] * len(xs)
        return [_step(part, *point) for point in zip(*args)] if args else xs

    return interpret((tree,), step)[0]


def _step(tree: Node, *args: Value) -> Value:
    if tree.op == "pi":
        return arb.pi()
    if tree.op in ("cast", "tie"):
        return args[0]
    a, b = args[0], args[1] if len(args) > 1 else args[0]
    if a is None or b is None:
        return None
    if tree.op == "fma":
        return None if args[2] is None else a * b + args[2]
    return _rational_step(tree, a, b, args) if type(a) is fmpq and type(b) is fmpq else _ball_step(tree, args)


def _rational_step(tree: Node, a: fmpq, b: fmpq, args: tuple[Value, ...]) -> Value:
    if tree.op == "select":
        return args[2 + (a >= b) + (a > b)]
    exact = _exact(tree.op, a, b)
    return _ball_step(tree, args) if exact is None else exact


def _ball_step(tree: Node, args: tuple[Value, ...]) -> Value:
    """A floor is rational again, whatever its argument was."""
    ball = ball_step(tree, tuple([arb(arg) if type(arg) is fmpq else arg for arg in args]))
    if tree.op == "floor" and ball is not None and ball.is_exact() and abs(ball) < 1e300:
        return ball.fmpq()
    return ball


def _exact(op: Op, a: fmpq, b: fmpq) -> fmpq | None:
    """None leaves the step to the balls. This shares no code with `fold`, and so checks it."""
    if a.height_bits() + b.height_bits() > _MOST_BITS:
        return None
    match op:
        case "add":
            return a + b
        case "neg":
            return -a
        case "mul":
            return a * b
        case "div" if b:
            return a / b
        case "floor":
            return fmpq(a.floor())
        case "pow" if a and b.q == 1 and a.height_bits() * abs(b) < _MOST_BITS:
            return a ** int(b.p)
    return None
