"""Take rows from an array whose values do not lie row by row, as in Fortran order."""

import math
import threading
from collections.abc import Callable

import numpy as np

_BAND = 1 << 25  # bytes of rows that are gathered at once
_WINDOW = 1 << 23  # bytes of the array that are looked at through one map


def rows_of(array: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Rows `start` to `stop` of all the leading axes run together, copying no others."""
    if array.ndim <= 2:
        return array[start:stop]
    height, width = math.prod(array.shape[1:-1]), array.shape[-1]  # of each item along the first axis
    if array.flags.c_contiguous:
        return array.reshape(-1, width)[start:stop]
    first, last = start // height, (stop - 1) // height
    head = rows_of(array[first], start - first * height, min(stop - first * height, height))
    if last <= first:
        return head
    middle = array[first + 1 : last].reshape(-1, width)
    return np.concatenate([head, middle, rows_of(array[last], 0, stop - last * height)], dtype=array.dtype)


def is_transposed(array: np.ndarray) -> bool:
    """Whether each row is spread over the whole of the array's memory."""
    if array.ndim < 2 or array.flags.c_contiguous:
        return False
    return array.shape[-1] > 1 and array.strides[-1] > max(array.strides[:-1])


class Bands:
    """The rows of a large transposed array, in constant memory.

    Reading a few rows touches a page of every column, so they are gathered in bands of many. A band is
    copied a few columns at a time, each through a map of its own, whose pages are then given back.
    """

    def __init__(self, whole: Callable[[], np.ndarray]) -> None:
        array = whole()
        self._whole, self._dtype = whole, array.dtype
        self._count, self._width = math.prod(array.shape[:-1]), array.shape[-1]
        self._height = max(_BAND // (self._width * array.itemsize), 1)
        self._columns_at_once = max(_WINDOW // array.strides[-1], 1)
        self._kept: dict[int, np.ndarray] = {}  # by their first rows
        self._lock = threading.Lock()

    def rows(self, start: int, stop: int) -> np.ndarray:
        if not 0 < stop - start <= self._height:
            return self._gathered(start, max(start, stop))
        with self._lock:
            parts = [
                self._band(first)[max(start - first, 0) : stop - first]
                for first in range(start - start % self._height, stop, self._height)
            ]
            if stop == self._count:  # the pass is over
                self._kept.clear()
        return parts[0] if len(parts) == 1 else np.concatenate(parts, dtype=self._dtype)

    def _band(self, first: int) -> np.ndarray:
        if first not in self._kept:
            previous = first - self._height  # another thread may still want it
            self._kept = {previous: self._kept[previous]} if previous in self._kept else {}
            self._kept[first] = self._gathered(first, min(first + self._height, self._count))
        return self._kept[first]

    def _gathered(self, start: int, stop: int) -> np.ndarray:
        band = np.empty((stop - start, self._width), self._dtype)
        for first in range(0, self._width if len(band) else 0, self._columns_at_once):
            columns = slice(first, first + self._columns_at_once)
            band[:, columns] = rows_of(self._whole()[..., columns], start, stop)
        return band
