"""Call code that computes a gradient from the input x, the output y, or both."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

import numpy as np

from actcli.formula.floats.formats import Format
from actcli.running import c_sources
from actcli.running.compiler import Source
from actcli.running.named import Loaded


def as_gradient(code: Loaded, dtype: Format) -> tuple[Callable[[np.ndarray, np.ndarray], np.ndarray], str]:
    """A function of x and y, and how it is run. The names of the code's arguments say which it takes."""
    names = _arguments(code.code)
    takes_both = sorted(names[:2]) == ["x", "y"]
    kernel = (code._replace(code=_on_pairs(code.code)) if takes_both else code).kernel(dtype)

    def call(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        first, second = (y, x) if names[:1] == ["y"] else (x, y)
        if takes_both:
            return kernel.call(np.column_stack([first, second]).ravel())[::2].astype(np.float64)
        return kernel.call(first).astype(np.float64)

    return call, kernel.description


def _arguments(code: Callable[..., Any] | Source) -> list[str]:
    if isinstance(code, Source):
        return c_sources.arguments(code)
    with suppress(TypeError, ValueError):  # a built-in function has no signature
        return list(inspect.signature(code).parameters)
    return []


def _on_pairs(code: Callable[..., Any] | Source) -> Callable[..., Any] | Source:
    """A kernel has one array of inputs. In it, the two arguments alternate; each result is given twice."""
    if isinstance(code, Source):
        return code._replace(statement=c_sources.pairwise(code.function))

    @wraps(code)
    def on_pairs(pairs: Any) -> Any:
        return code(pairs[::2], pairs[1::2])[np.arange(len(pairs)) // 2]

    return on_pairs
