"""The function to approximate, with the measure of error and the format of the constants."""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from actcli.compute.fit.forms import Form, has_parameter, plain_values
from actcli.compute.landmarks import landmarks
from actcli.errors import Error
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.floats.stepwise import Stepwise
from actcli.formula.tree import ZERO, Node, X, const, interpret, node, nodes, parameter, rebuild, substitute
from actcli.wording import option

Ends = tuple[float, float]


class Symmetry(NamedTuple):
    """The function is `base` plus a part whose powers of x are first, first + step, ..."""

    base: Node = ZERO
    first: int = 0
    step: int = 1


class Zero(NamedTuple):
    """The function vanishes like (x - place) ** order."""

    place: float
    order: int


def chebyshev(ends: Ends, count: int) -> np.ndarray:
    """Points that crowd towards the ends, as the peaks of a good fit's error do."""
    share = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
    return ends[0] * (1 - share) + ends[1] * share


def spread(ends: Ends, count: int) -> np.ndarray:
    """Points that are evenly spaced near 0, and in proportion far from it."""
    return np.sinh(np.linspace(math.asinh(ends[0]), math.asinh(ends[1]), count))


class Target:
    """Called on an array, it gives the function's values."""

    def __init__(self, label: str, tree: Node, is_relative: bool, dtype: Format | None) -> None:
        self.label, self.tree, self.is_relative, self.dtype = label, tree, is_relative, dtype

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return evaluate((self.tree,), x)[0]

    def grid(self, ends: Ends, count: int = 600) -> np.ndarray:
        """Sorted inputs: Chebyshev points, more near 0 where activations bend, and the kinks."""
        central = spread(ends, count // 2)[1:-1]
        near_zero = np.array([-1e-6, 0, 1e-6]) * min(1, ends[1] - ends[0])
        extra = np.concatenate([central, near_zero, self.kinks(ends)])
        return np.union1d(chebyshev(ends, count), extra[(ends[0] < extra) & (extra < ends[1])])

    def kinks(self, ends: Ends) -> np.ndarray:
        if all(part.op != "select" for part in nodes(self.tree)):
            return np.empty(0)
        return landmarks(self.tree, spread(ends, 500))[0].round(14) + 0.0

    def weights(self, y: np.ndarray) -> np.ndarray:
        """What an error is multiplied by where the function's value is y."""
        if not self.is_relative:
            return np.ones_like(y)
        return np.divide(1, abs(y), out=np.zeros_like(y), where=abs(y) > 1e-290)

    def shared_powers(self, ends: Ends) -> int:
        """How many of its lowest powers a polynomial must leave out for a relative error to be finite."""
        return self.order_of_zero if self.is_relative and ends[0] <= 0 <= ends[1] else 0

    @cached_property
    def order_of_zero(self) -> int:
        """The highest power of x that divides the function."""
        order = self.order_at(0)
        return 0 if order is None else max(1, round(order))

    def order_at(self, place: float) -> float | None:
        """The power of x - place that the function vanishes like, or None if it is not 0 there."""
        offsets = np.array([-1, -2, 0, 1, 2]) * 2.0**-30 * (abs(place) or 1)
        left, far_left, zero, right, far_right = abs(self(place + offsets))
        orders = [math.log2(far / near) for near, far in ((left, far_left), (right, far_right)) if near > 0]
        return min(orders, default=1) if zero == 0 else None

    def symmetry(self, ends: Ends) -> Symmetry:
        """A constant plus an odd function, or a line plus an even one, where using that costs no accuracy."""
        if ends[0] != -ends[1]:
            return Symmetry()
        x = np.setdiff1d(abs(self.grid(ends)), 0)
        right, left = self(x), self(-x)
        noise = 1e-12 * (abs(right) + abs(left))
        for part, unit, first in (((right + left) / 2, np.ones_like(x), 1), ((right - left) / 2, x, 0)):
            factor = Fraction(part[-1] / unit[-1]).limit_denominator(10**6)
            if (abs(part - float(factor) * unit) <= noise).all() and not (self.is_relative and factor):
                return Symmetry(self.rounded(const(factor) if first else factor * X), first, step=2)
        return Symmetry()

    def check_size(self, ends: Ends) -> None:
        dtype = self.dtype or FLOAT64
        x = self.grid(ends, 100)
        if (too_large := x[abs(self(x)) > dtype.largest]).size:
            raise Error(
                f"at x = {too_large[-1]:.6g}, {self.label} is too large for {dtype.name}.",
                f"Narrow {option('range')}, or scale the function down.",
            )

    def zeros_to_share(self, ends: Ends) -> np.ndarray:
        """A relative error is finite only if the fit is 0 wherever the function is."""
        if not self.is_relative:
            return np.empty(0)
        x = self.grid(ends)
        y = self(x)
        zeros = np.concatenate([x[y == 0], landmarks(node("select", self.tree, ZERO, X, X, ZERO), x)[0]])
        return zeros[abs(self(zeros)) <= 1e-9 * np.interp(zeros, x, np.convolve(abs(y), [1, 1, 1], "same"))]

    def shifted_zero(self, zeros: np.ndarray) -> Zero | None:
        """The only zero to share, if it is away from 0 and a whole power of x - place can share it."""
        places = {self.short(zero, 9) for zero in zeros}
        if len(places) != 1 or 0 in places:
            return None
        (place,) = places
        order = round(self.order_at(place) or 0, 3)
        return Zero(place, int(order)) if order >= 1 and order % 1 == 0 else None

    def check_zeros(self, form: Form, zeros: np.ndarray) -> None:
        if not zeros.size:
            return
        constants = 1 / np.sqrt(np.arange(len(form.names)) + 2)  # no special values
        (there,), (beside,) = (form.at([form.tree], at, constants) for at in (zeros, zeros + 1e-3))
        if (unshared := zeros[abs(there) > 1e-9 * abs(beside)]).size:
            raise self.unshared_zero(min(unshared, key=abs))

    def unshared_zero(self, x: float) -> Error:
        return Error(
            f"{self.label} is 0 at x = {x:.6g} and the form is not, so the relative error has no bound.",
            f"Use {option('error', 'abs')}, a {option('range')} without it, "
            f"or a {option('form')} that is 0 there.",
        )

    def rounded_error(self, tree: Node, ends: Ends) -> float:
        """The largest error at a sample of inputs, when every step is rounded to the format."""
        assert self.dtype
        x = np.unique(
            self.dtype.round(np.clip(self.grid(ends, 30_000), -self.dtype.largest, self.dtype.largest))
        )
        y = self(x)
        least_normal = 2.0 ** (self.dtype.least_exponent + self.dtype.digits - 1)
        weights = self.weights(np.maximum(abs(y), least_normal))  # no relative error is small below that
        errors = abs(Stepwise((tree,), self.dtype)(x)[0] - y) * weights
        return float(np.nan_to_num(errors, nan=np.inf).max())

    def short(self, x: float, digits: int) -> float:
        """A place near x that is easy to write: it has so many digits, or is a value of the format."""
        short = float(f"{x:.{digits}g}")
        if not self.dtype:
            return short
        return float(self.dtype.round(np.clip(short, -self.dtype.largest, self.dtype.largest)))

    def number(self, value: float) -> Node:
        return _in_format(value, self.dtype)

    def rounded(self, tree: Node) -> Node:
        return with_constants_in(tree, self.dtype) if self.dtype else tree

    def filled(self, form: Form, constants: np.ndarray) -> Node:
        """The form with these values for its constants."""
        values = {parameter(name): self.number(value) for name, value in zip(form.names, constants)}
        return self.rounded(substitute(form.tree, values))


def _in_format(value: float, dtype: Format | None) -> Node:
    """A value of the format, or without one the shortest decimal of the float."""
    if not dtype:
        return const(Fraction(repr(float(value))))
    rounded = float(dtype.round(np.array(value)))
    if not math.isfinite(rounded):
        raise Error(f"the constant {value:.6g} is too large for {dtype.name}.", "Choose a wider format.")
    return const(Fraction(rounded))


def with_constants_in(tree: Node, dtype: Format | None) -> Node:
    """The tree with each part that is a fixed number, such as sqrt(2/pi), rounded once to the format."""

    def rounded(part: Node) -> Node:
        if part.varies or has_parameter(part):
            return part
        return _in_format(plain_values([part], np.zeros(1), {})[0][0], dtype)

    def step(old: Node, *args: Node) -> Node:
        if not old.varies and not has_parameter(old):
            return old
        return rebuild(old, *map(rounded, args))

    return rounded(interpret((tree,), step)[0])
