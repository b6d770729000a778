"""How far rounding every step to float32, or to something wider, can move a typed tree.

Lemma: if each operand is within its bound, then by the mean value theorem the step's true result is
within the sum of (steepest slope in that operand) * (its bound). Rounding adds a share of the result.
"""

import math
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np
from flint import arb

from actcli.formula.derivative import derivative
from actcli.formula.floats.formats import AT_LEAST_FLOAT32
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.rigorous.balls import working_precision
from actcli.formula.rigorous.intervals import NOUGHT, Interval, enclose, enclose_step, surely_defined
from actcli.formula.tree import Node, X, expand, interpret, node

# Twice what it takes to round a result, and to round it again as the next step's operand.
_SHARE, _UNDERFLOW, _LARGEST = 2.0**-22, 2.0**-148, 3e38
_WIDE_ENOUGH = (None, "float32", "float64", AT_LEAST_FLOAT32)


class _Step(NamedTuple):
    """The true values of a node, and a bound on how far the computed ones are from them."""

    true: Interval
    error: arb  # 0 only if every value is exact, and a float32

    @property
    def reach(self) -> Interval:
        """Holds the computed values too."""
        return self.true.plus(Interval(-self.error, self.error))


def rounding_error(typed: Node, lo: Fraction, hi: Fraction) -> float:
    """For every float32 in [lo, hi]. inf if a step may overflow, leave its domain or take another branch."""
    with working_precision():
        found = _walk(typed, _Step(Interval.between(lo, hi), NOUGHT))
        return math.nextafter(float(found.error), math.inf) if found else math.inf


def _size(values: Interval) -> arb:
    return values.magnitude().hi


def _walk(typed: Node, x: _Step) -> _Step | None:
    def step(tree: Node, *args: _Step | None) -> _Step | None:
        if tree.format not in _WIDE_ENOUGH:
            return None
        if tree.op == "select":
            return _select(*args)
        known = [arg for arg in args if arg]
        return None if len(known) < len(args) else x if tree.op == "x" else _step(tree, *known)

    return interpret((typed,), step)[0]


def _rounded(true: Interval, carried: arb) -> _Step | None:
    size = _size(true) + carried
    return _Step(true, (carried + size * _SHARE + _UNDERFLOW).upper()) if size < _LARGEST else None


def _select(a: _Step | None, b: _Step | None, *branches: _Step | None) -> _Step | None:
    """Where more than one branch may be taken, rounding must not be able to change which."""
    if not (a and b):
        return None
    taken = [branches[side + 1] for side in a.reach.plus(b.reach.negated()).possible_signs]
    known = list(filter(None, taken))
    if len(known) < len(taken) or (len(taken) > 1 and not (a.error + b.error).is_zero()):
        return None
    values = reduce(Interval.hull, (branch.true for branch in known))
    return _Step(values, max(branch.error for branch in known))


def _step(tree: Node, *args: _Step) -> _Step | None:
    if not args:
        return _constant(tree) if tree.op in ("const", "pi") else None
    return _unary(tree, args[0]) if len(args) == 1 or tree.op == "tie" else _arithmetic(tree, *args)


def _constant(tree: Node) -> _Step | None:
    true = enclose_step(tree)
    is_float32 = tree.op == "const" and abs(tree.value) < _LARGEST and _is_float32(tree.value)
    return _Step(true, NOUGHT) if is_float32 else _rounded(true, NOUGHT)


def _unary(tree: Node, a: _Step) -> _Step | None:
    match tree.op:
        case "neg":
            return _Step(a.true.negated(), a.error)
        case "tie" | "cast":
            return a if a.error.is_zero() else _rounded(a.true, a.error)
        case "floor" if a.error.is_zero():
            return _Step(enclose_step(tree, a.true), NOUGHT)
        case "call":  # it rounds only once, which the bound for all its steps allows
            return _walk(tree.value, a)
        case name if name in PRIMITIVES:
            return _smooth(node(name, X), a)
    return None


def _arithmetic(tree: Node, a: _Step, b: _Step, *addend: _Step) -> _Step | None:
    match tree.op:
        case "add":
            return _sum(a, b)
        case "mul":
            return _product(a, b)
        case "fma":
            product = _product(a, b)
            return product and _sum(product, addend[0])
        case "div" if b.reach.lo > 0 or b.reach.hi < 0:
            true = a.true.times(b.true.inverse())
            return _rounded(true, (a.error + _size(true) * b.error) * _size(b.reach.inverse()))
        case "pow" if b.error.is_zero() and tree.args[1].op == "const":
            return _smooth(node("pow", X, expand(tree.args[1])), a)
    return None


def _sum(a: _Step, b: _Step) -> _Step | None:
    return _rounded(a.true.plus(b.true), a.error + b.error)


def _product(a: _Step, b: _Step) -> _Step | None:
    return _rounded(a.true.times(b.true), _size(a.reach) * b.error + _size(b.true) * a.error)


def _is_float32(value: Fraction) -> bool:
    return float(np.float32(float(value))) == value


def _smooth(function: Node, a: _Step) -> _Step | None:
    if not surely_defined(function, a.reach):
        return None
    carried = NOUGHT if a.error.is_zero() else _size(enclose(derivative(function), a.reach)) * a.error
    return _rounded(enclose(function, a.true), carried)
