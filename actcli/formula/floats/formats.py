"""Binary floating-point formats: rounding to them, and listing their values."""

import math
from typing import NamedTuple

import numpy as np


class Format(NamedTuple):
    """A binary floating-point format.

    >>> FORMATS["float16"].round(np.array([0.1, 1e5])).tolist()
    [0.0999755859375, inf]
    """

    name: str
    digits: int  # of the significand, with its leading bit
    least_exponent: int  # the least positive value is 2 to this power
    largest: float
    overflow: float = math.inf  # what a larger value becomes

    @property
    def is_native(self) -> bool:
        """Whether numpy's arithmetic rounds to it."""
        return self.digits in (24, 53)

    @property
    def storage(self) -> type[np.floating]:
        """The narrowest native type that holds every value."""
        return np.float64 if self.digits > 24 else np.float32

    def store(self, values: np.ndarray) -> np.ndarray:
        """`round`, to an array of type `storage` that may be `values` itself. The caller ignores overflow."""
        return np.asarray(values if self.is_native else self.round(values), self.storage)

    def scaled(self, values: np.ndarray, factor: float | np.floating) -> np.ndarray:
        """store(values * factor), in one pass over the memory if it can be done."""
        if not self.is_native:
            return self.store(values * factor)
        return np.multiply(values, factor, out=np.empty(values.shape, self.storage), casting="same_kind")

    def _ulp_exponent(self, values: np.ndarray) -> np.ndarray:
        """The base-2 logarithm of each value's ULP."""
        return np.maximum(np.frexp(values)[1] - self.digits, self.least_exponent)

    def round(self, values: np.ndarray) -> np.ndarray:
        """Nearest-even, in one rounding even from long double. The result is float64."""
        with np.errstate(all="ignore"):
            if self.is_native:
                return np.asarray(values).astype(self.name).astype(np.float64)
            exponent = self._ulp_exponent(values)
            rounded = np.ldexp(np.rint(np.ldexp(values, -exponent)), exponent).astype(np.float64)
            return np.where(abs(rounded) > self.largest, rounded * self.overflow, rounded)

    def may_round_otherwise(self, values: np.ndarray) -> np.ndarray:
        """Where values that are right to 12 digits are too near a midpoint to settle the rounding."""
        return self.round(values * (1 - 2e-12)) != self.round(values * (1 + 2e-12))

    def restored(self, values: np.ndarray) -> np.ndarray:
        """Floats that are the shortest decimal of one of this format, as a CSV has them, become that one."""
        rounded = self.round(values)
        moved = rounded != values
        if self.name in ("float32", "float16") and moved.any():
            moved[moved] = rounded[moved].astype(self.name).astype(str).astype(float) != values[moved]
        return np.where(moved, values, rounded)

    def ulp(self, values: np.ndarray) -> np.ndarray:
        """The unit in the last place: the gap between the format's values at each one's size."""
        return np.ldexp(1.0, np.where(values == 0, self.least_exponent, self._ulp_exponent(values)))

    def rank(self, value: float) -> int:
        """The place of a value of this format among them all, counted from 0 at zero."""
        exponent = int(self._ulp_exponent(np.array(value))) if value else self.least_exponent
        place = ((exponent - self.least_exponent) << (self.digits - 1)) + int(
            math.ldexp(abs(value), -exponent)
        )
        return place if value > 0 else -place

    def at_ranks(self, ranks: np.ndarray) -> np.ndarray:
        """The inverse of `rank`, in float64."""
        places = np.abs(ranks)
        binade = np.maximum((places >> (self.digits - 1)) - 1, 0)
        significand = (places - (binade << (self.digits - 1))).astype(np.float64)
        return np.copysign(np.ldexp(significand, (binade + self.least_exponent).astype(np.int32)), ranks)

    def block(self, start: int, stop: int) -> np.ndarray:
        """The values whose ranks are in range(start, stop), of type `storage`."""
        if self != FLOAT32:
            return self.at_ranks(np.arange(start, stop)).astype(self.storage)
        if start < 0 < stop:
            return np.concatenate([self.block(start, 0), self.block(0, stop)])
        # The bits of a float32 are its sign and the size of its rank.
        if start < 0:
            return np.arange(2**31 - start, 2**31 - stop, -1, dtype=np.uint32).view(np.float32)
        return np.arange(start, stop, dtype=np.uint32).view(np.float32)


FORMATS = {
    dtype.name: dtype
    for dtype in (
        Format("float64", 53, -1074, 1.7976931348623157e308),
        Format("float32", 24, -149, 3.4028234663852886e38),
        Format("float16", 11, -24, 65504.0),
        Format("bfloat16", 8, -133, 3.3895313892515355e38),
        Format("float8_e4m3fn", 4, -9, 448.0, overflow=math.nan),  # it has no infinity
        Format("float8_e5m2", 3, -16, 57344.0),
    )
}
FLOAT64, FLOAT32 = FORMATS["float64"], FORMATS["float32"]
AT_LEAST_FLOAT32 = "at_least_float32"  # as a node's format: the type of `x * 0.5f`, whatever that of x

MOST_BITS = 20_480
# The NaN of a value that may well exist, but that this many bits left open. Arithmetic passes it on.
_UNDECIDED_BITS = 0x7FFC << 48
UNDECIDED = float(np.int64(_UNDECIDED_BITS).view(np.float64))


def is_undecided(values: np.ndarray) -> np.ndarray:
    return (values.view(np.int64) & _UNDECIDED_BITS) == _UNDECIDED_BITS
