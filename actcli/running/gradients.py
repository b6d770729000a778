"""Call code that computes a gradient from the input x, the output y, an upstream gradient, or all three."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import numpy as np

from actcli.formula.floats.formats import Format
from actcli.running.named import Found

OfColumns = Callable[[Sequence[np.ndarray]], np.ndarray]  # takes an array for each argument that is unset


def of_columns(found: Found, dtype: Format) -> tuple[OfColumns, str]:
    """The function, and how it is run.

    A kernel has one array of inputs. In it the arguments alternate, and each result is given that often.
    """
    names = found.function.unset()
    width = 1 << (len(names) - 1).bit_length()  # a power of two, so that no block of work splits a row
    loaded = found.of_inputs(names, width)
    if callable(loaded.code):
        loaded = loaded._replace(code=_on_rows(loaded.code, len(names), width))
    kernel = loaded.kernel(dtype)

    def call(columns: Sequence[np.ndarray]) -> np.ndarray:
        rows = np.column_stack([*columns, *[columns[0]] * (width - len(columns))])
        return kernel.call(rows.ravel())[::width].astype(np.float64)

    return call, kernel.description


def _on_rows(code: Callable[..., Any], count: int, width: int) -> Callable[..., Any]:
    @wraps(code, updated=())
    def on_rows(rows: Any) -> Any:
        return code(*(rows[place::width] for place in range(count)))[np.arange(len(rows)) // width]

    return code if width == 1 else on_rows
