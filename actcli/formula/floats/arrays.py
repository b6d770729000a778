"""Evaluate trees on arrays of finite floats, carrying a bound on the rounding error.

The true value lies within `relative * |value| + absolute` of the computed one. Most steps only add
to `relative`, a scalar, so the bound costs array work only after cancellation, overflow or
underflow. A value or an absolute error that is not finite claims nothing.

In the lemmas, a and b are computed values, and u is the rounding of one operation.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from actcli.formula.primitives import OWN_RELATIVE_ERROR, OWN_SMALL_VALUE, PRIMITIVES, Primitive
from actcli.formula.tree import ONE, ZERO, Node, elementary, interpret, is_integer

Floats = Any  # an array, or a numpy scalar that stands for one
LIBRARY_ROUNDINGS = 12  # allowed to a primitive: 6 ULP, where numpy documents at most 4
_PI = Fraction("3.14159265358979323846264338327950288419716939937510")


class Estimate(NamedTuple):
    """Computed values, each within `relative * |value| + absolute` of the true one."""

    value: Floats
    relative: float = 0.0
    absolute: Floats | None = None
    sign: int = 0  # 1 if never negative, -1 if never positive, whatever x is
    outside: Floats | None = None  # where the tree surely has no value, whatever `value` holds

    @property
    def exact(self) -> bool:
        return self.relative == 0 and self.absolute is None

    def error(self) -> Floats:
        if not self.relative:
            return np.float64(0) if self.absolute is None else self.absolute
        return _total(self.relative * abs(self.value), self.absolute)

    def is_exact(self) -> Floats:
        """Value by value. Unlike `error() == 0`, it is not fooled by underflow."""
        return ((self.value == 0) | (self.relative == 0)) & (self.absolute is None or self.absolute == 0)


def _total(*parts: Floats | None) -> Floats | None:
    """The sum of those that are present: for masks, their union."""
    present = [part for part in parts if part is not None]
    return reduce(np.add, present) if present else None


def _if_any(mask: Floats) -> Floats | None:
    return mask if np.count_nonzero(mask) else None


def _infinite_at(mask: Floats | None) -> Floats | None:
    """An absolute error that claims nothing where the mask is set."""
    return None if mask is None else np.where(mask, np.inf, 0)


def estimate(trees: tuple[Node, ...], x: np.ndarray, radius: Floats | None = None) -> list[Estimate]:
    """Evaluate each tree in plain floating point, with a bound on its error.

    Args:
        trees: what to evaluate. Shared subtrees are computed once.
        x: a vector of finite inputs, not empty. Its type sets the precision of the work.
        radius: if given, the bounds hold for every input within this distance of x.
    """
    machine = _Machine(x, radius)
    with np.errstate(all="call", call=lambda kind, _: machine.flags.add(kind)):
        return interpret(trees, machine.step)


@lru_cache(maxsize=4096)
def plain_choice(select: Node) -> Callable[[Floats, Floats], Floats] | None:
    """min, max and abs as functions of the two sides that are compared, which need no mask."""
    a, b, below, equal, above = select.args
    meets = equal in (a, b) or (equal.op == "tie" and set(equal.args) == {a, b})
    if meets and (below, above) in ((a, b), (b, a)):
        return np.minimum if below is a else np.maximum
    is_negation = below.op == "neg" and below.args[0] is a and not below.format
    return _size_of_first if is_negation and b is equal is ZERO and above is a else None


def _size_of_first(u: Floats, _: Floats) -> Floats:
    return abs(u)


def _is_small_whole_power(tree: Node) -> bool:
    return is_integer(tree.args[1]) and 2 <= tree.args[1].value <= 8


@cache
def _limits(dtype: np.dtype) -> tuple[float, np.floating, np.floating]:
    """u, with 1% for products of errors; the least normal value; and more than an underflow can lose."""
    info = np.finfo(dtype)
    with np.errstate(all="ignore"):
        return float(info.eps) * 0.505, info.smallest_normal, info.smallest_subnormal * 16


@lru_cache(maxsize=4096)
def _constant(tree: Node, dtype: np.dtype) -> Estimate:
    """Lemma: two float64 terms give a rational to within u, unless the second one underflows."""
    exact = _PI if tree.op == "pi" else tree.value
    number, sign = dtype.type, 1 if exact >= 0 else -1
    try:
        high = float(exact)
    except OverflowError:
        return Estimate(number(math.inf), absolute=number(math.inf))
    if exact == Fraction(high):
        return Estimate(number(high), sign=sign)
    value = number(high) + float(exact - Fraction(high))
    return Estimate(value, _limits(dtype)[0], number(5e-324) if abs(high) < 1e-280 else None, sign)


class _Machine:
    """One method for each operation. `flags` holds the floating-point exceptions of the current step."""

    def __init__(self, x: np.ndarray, radius: Floats | None = None) -> None:
        self.x, self.radius = x, radius
        self.rounding, self.least_normal, self.underflow_error = _limits(x.dtype)
        self.flags: set[str] = set()

    def step(self, tree: Node, *args: Estimate) -> Estimate:
        """Lemma: a step has no value where an operand has none. A branch counts only where it is taken."""
        self.flags.clear()
        found = self._operation(tree, *args)
        for arg in args[:2]:
            if arg.outside is not None:
                found = found._replace(outside=_total(found.outside, arg.outside))
        return found

    def _operation(self, tree: Node, *args: Estimate) -> Estimate:
        match tree.op:
            case "x":
                return Estimate(self.x, absolute=self.radius)
            case "const" | "pi":
                return _constant(tree, self.x.dtype)
            case "neg":
                return Estimate(-args[0].value, args[0].relative, args[0].absolute, -args[0].sign)
            case "tie":
                return args[0]
            case "add":
                return self._add(*args)
            case "mul":
                return self._mul(*args)
            case "div":
                return self._div(*args)
            case "pow" if _is_small_whole_power(tree):
                return self._whole_power(args[0], int(tree.args[1].value))
            case "pow":
                return self._pow(*args)
            case "floor":
                return self._floor(*args)
            case "select":
                return self._select(tree, *args)
            case op:
                return self._primitive(PRIMITIVES[elementary(op)], *args)

    def _range_error(self, value: Floats) -> Floats:
        """Lemma: the operation just done is within u of the truth, unless it raised a flag."""
        if not self.flags:
            return None
        under, over = "underflow" in self.flags, bool(self.flags - {"underflow", "invalid value"})
        return _total(
            (abs(value) < self.least_normal) * self.underflow_error if under else None,
            _infinite_at(np.isinf(value)) if over else None,
        )

    def _after_underflow(self, absolute: Floats | None) -> Floats | None:
        """A bound that underflows must not become 0, which would mean that the value is exact."""
        return (
            absolute + self.underflow_error
            if absolute is not None and "underflow" in self.flags
            else absolute
        )

    def _add(self, a: Estimate, b: Estimate) -> Estimate:
        """Lemma: errors add. Relative ones stay relative only if the terms have one sign."""
        value = a.value + b.value
        absolute = _total(self._range_error(value), a.absolute, b.absolute)
        if a.sign == b.sign != 0:
            return Estimate(value, max(a.relative, b.relative) + self.rounding, absolute, a.sign)
        cancelling = (part.relative * abs(part.value) for part in (a, b) if part.relative)
        return Estimate(value, self.rounding, self._after_underflow(_total(absolute, *cancelling)))

    def _scaling(self, *factors: Estimate) -> float:
        """The rounding of a product or quotient: none if a factor is an exact power of two."""
        for factor in factors:
            if factor.exact and not factor.value.ndim and abs(np.frexp(factor.value)[0]) == 0.5:
                return 0.0
        return self.rounding

    def _mul(self, a: Estimate, b: Estimate) -> Estimate:
        """Lemma: relative errors add, and absolute errors s and t give s*(|b| + t) + t*|a|."""
        value = a.value * b.value
        absolute = _total(
            self._range_error(value),
            None if a.absolute is None else a.absolute * _total(abs(b.value), b.absolute),
            None if b.absolute is None else b.absolute * abs(a.value),
        )
        sign = 1 if a is b else a.sign * b.sign
        return Estimate(
            value,
            a.relative + b.relative + self._scaling(a, b),
            absolute=self._after_underflow(absolute),
            sign=sign,
        )

    def _div(self, a: Estimate, b: Estimate) -> Estimate:
        """Lemma: relative errors add, and absolute ones s and t give (s + t*|a/b|)/(least true divisor)."""
        value = a.value / b.value
        outside = _if_any((b.value == 0) & b.is_exact()) if self.flags else None
        absolute = self._range_error(value)
        if b.absolute is not None:
            least = np.maximum(abs(b.value) * (1 - b.relative) - b.absolute, 0)
            absolute = _total(
                absolute, _total(a.absolute, (abs(value) + self.underflow_error) * b.absolute) / least
            )
        elif a.absolute is not None:
            absolute = _total(absolute, a.absolute / abs(b.value))
        if outside is not None:  # 0/0 raises no flag that `_range_error` reads
            absolute = _total(absolute, _infinite_at(outside))
        relative = a.relative + b.relative + self._scaling(b)
        return Estimate(
            value, relative, absolute=self._after_underflow(absolute), sign=a.sign * b.sign, outside=outside
        )

    def _whole_power(self, a: Estimate, power: int) -> Estimate:
        half = a if power < 4 else self._whole_power(a, power // 2)
        square = self._mul(half, half)
        return self._mul(square, a) if power % 2 else square

    def _pow(self, a: Estimate, b: Estimate) -> Estimate:
        """Lemma: errors e in a and f in b move log|a**b| by at most (|b| + f)*e/(|a| - e) + f*|log|a||.

        A negative base has a power, and that power its sign, only by an exact whole exponent.
        """
        value = np.power(a.value, b.value)
        self.flags.update(("underflow", "overflow"))
        absolute: Floats = np.where(
            a.value == 0, np.where(np.isinf(value), np.inf, 0), self._range_error(value)
        )
        base, base_error, power_error = abs(a.value), a.error(), b.error()
        is_zero = (base == 0) & a.is_exact()
        if not (a.exact and b.exact):
            shift = base_error / np.maximum(base - base_error, 0)
            growth = (abs(b.value) + power_error) * shift + abs(np.log(base)) * power_error
            spread = (abs(value) + self.underflow_error) * np.expm1(growth)
            spread = np.where((a.value < 0) & ~b.is_exact(), np.inf, spread)
            absolute = absolute + np.where(is_zero & (b.value > power_error), 0, spread)
        is_fraction = abs(b.value - np.rint(b.value)) > 2 * power_error
        outside = ((a.value < -2 * base_error) & is_fraction) | (is_zero & (b.value < -2 * power_error))
        sign = 1 if a.sign == 1 or (b.exact and not b.value.ndim and b.value % 2 == 0) else 0
        relative = LIBRARY_ROUNDINGS * self.rounding
        return Estimate(value, relative, absolute=absolute, sign=sign, outside=_if_any(outside))

    def _floor(self, a: Estimate) -> Estimate:
        """Lemma: the floor is exact where no whole number is within the error."""
        if a.exact:
            return Estimate(np.floor(a.value), sign=a.sign)
        error = 3 * a.error()  # these sums are rounded too
        unsettled = np.floor(a.value - error) != np.floor(a.value + error)
        return Estimate(np.floor(a.value), absolute=_infinite_at(_if_any(unsettled)), sign=a.sign)

    def _select(self, tree: Node, a: Estimate, b: Estimate, *branches: Estimate) -> Estimate:
        """Lemma: the right branch is taken where both sides are exact, or further apart than their errors.

        A relative error alone cannot change a sign, so it does not matter to a comparison with 0.
        """
        if tree.args[2:] == (ZERO, ZERO, ONE):  # as the slope of relu: np.where is slow on a mixed mask
            value = (a.value > b.value).astype(self.x.dtype)
        elif plain := plain_choice(tree):
            value = plain(a.value, b.value)
        else:
            value = _taken(tree, a, b, [branch.value for branch in branches])
        absolute = _taken_if_any(tree, a, b, [branch.absolute for branch in branches], 0)
        outside = _taken_if_any(tree, a, b, [branch.outside for branch in branches], False)
        if (too_close := _too_close(tree, a, b)) is not None:
            absolute = _total(absolute, _infinite_at(too_close))
            outside = None if outside is None else outside & ~too_close
        relative = max(branch.relative for branch in branches)
        return Estimate(value, relative, absolute, _select_sign(tree, branches), outside)

    def _primitive(self, primitive: Primitive, a: Estimate) -> Estimate:
        """Lemma (mean value): to the routine's error, an error e in a adds e times the steepest slope near a.

        Where |a*f'(a)/f(a)| <= 1 throughout, a relative error adds only itself.
        """
        found = self._routine(primitive, a)
        if primitive.tame and a.absolute is None:
            return found._replace(relative=found.relative + a.relative)
        if a.exact:
            return found
        error = a.error()
        steepest = primitive.steepest(a.value, 2 * error) + self.underflow_error
        carried = steepest * error + self.underflow_error
        if not error.min() > 0:
            carried = np.where(a.is_exact(), 0, carried)
        return found._replace(absolute=_total(found.absolute, carried))

    def _routine(self, primitive: Primitive, a: Estimate) -> Estimate:
        """The library's result with its own error, before that of the operand is added."""
        value = primitive.array(np.asarray(a.value))
        sign = 1 if primitive.image[0] >= 0 else a.sign if primitive.keeps_sign else 0
        size = value if sign == 1 else abs(value)
        relative, absolute, outside = LIBRARY_ROUNDINGS * self.rounding, None, None
        # Libraries do not all raise the processor's flags, so look at the values.
        least, is_bounded = size.min(), primitive.image[1] < np.inf
        if not (least >= self.least_normal and (is_bounded or size.max() < np.inf)):
            underflows = (size < self.least_normal) & (a.value != 0)
            absolute = np.where(np.isinf(value), np.inf, underflows * self.underflow_error)
            outside = _outside_domain(primitive, a)
        if primitive.own_error and least >= OWN_SMALL_VALUE:
            relative = OWN_RELATIVE_ERROR
        elif primitive.own_error:
            relative, absolute = 0.0, _total(absolute, primitive.own_error(a.value, value))
        return Estimate(value, relative, absolute, sign, outside)


def _outside_domain(primitive: Primitive, a: Estimate) -> Floats | None:
    """Where the operand is surely left of the domain, or exactly on an edge that is left out of it."""
    if not primitive.domain or primitive.start == -np.inf:
        return None
    on_edge = (a.value == primitive.start) & a.is_exact() & (0 not in primitive.domain.signs)
    return _if_any(on_edge | (primitive.start - a.value > 2 * a.error()))


def _taken(select: Node, a: Estimate, b: Estimate, parts: list[Floats]) -> Floats:
    """Of one part for each branch, that of the branch which is taken."""
    below, equal, above = select.args[2:]
    low, middle, high = parts
    if equal is above:
        return np.where(a.value < b.value, low, high)
    rest = low if equal is below else np.where(a.value < b.value, low, middle)
    return np.where(a.value > b.value, high, rest)


def _taken_if_any(
    select: Node, a: Estimate, b: Estimate, parts: list[Floats | None], default: float
) -> Floats | None:
    if all(part is None for part in parts):
        return None
    return _taken(select, a, b, [default if part is None else part for part in parts])


def _too_close(select: Node, a: Estimate, b: Estimate) -> Floats | None:
    """Where the errors of the two sides leave their order in doubt."""
    if (a.exact and b.exact) or (a.absolute is None and select.args[1] is ZERO):
        return None
    close = ~(abs(a.value - b.value) > 2 * (a.error() + b.error()))
    return close & ~(a.is_exact() & b.is_exact()) if close.any() else None


def _select_sign(select: Node, branches: tuple[Estimate, ...]) -> int:
    if select.args[1] is ZERO and plain_choice(select) in (np.maximum, _size_of_first):
        return 1
    signs = {branch.sign for branch in branches}
    return signs.pop() if len(signs) == 1 else 0
