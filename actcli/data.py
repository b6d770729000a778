"""What `inputs` hands to `compute`."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np

Span = tuple[Any, Any]  # two ends, each a Fraction or an infinite float
TASK = 1 << 17  # values in one piece of parallel work


class Rows(Protocol):
    """A vector, or a matrix of samples by units, that need not be in memory. Slices are float64."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


def row_blocks(rows: Rows, values: int = TASK) -> list[slice]:
    """The split depends on the shape alone, so no result depends on the number of threads."""
    count, width = rows.shape[0], rows.shape[1] if len(rows.shape) > 1 else 1
    blocks = math.ceil(count / max(values // width, 1))
    step = math.ceil(count / blocks) if count else 1  # equal blocks keep the cores equally busy
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


class Trace(NamedTuple):
    name: str
    x: Rows
    y: Rows | None = None
    labels: Sequence[str] | None = None  # one per row
    text_x: bool = False  # the labels were given as x, so `x` only counts them
    has_gaps: bool = False  # a NaN in y stands for a missing value, not for a result
    mode: str = ""  # Plotly's: "lines", "markers" or both; or "bar" or "horizontal bar"
    stored_shape: tuple[int, ...] = ()  # if it had more than two dimensions

    @property
    def inputs(self) -> Rows:
        """What functions are applied to."""
        return self.y if self.text_x and self.y is not None else self.x

    @property
    def outputs(self) -> Rows | None:
        """What functions are compared with."""
        return None if self.text_x else self.y

    @property
    def is_matrix(self) -> bool:
        return len(self.x.shape) == 2


class Titles(NamedTuple):
    title: str = ""
    x: str = ""
    y: str = ""


class Layer(NamedTuple):
    weight: np.ndarray  # outputs by inputs
    bias: np.ndarray | None
    activation: str


class Document(NamedTuple):
    traces: Sequence[Trace] = ()
    activations: Sequence[str] = ()
    settings: Mapping[str, Sequence[str]] = {}
    span: Span | None = None
    points: int | None = None
    derivative: int = 0
    titles: Titles = Titles()
    layers: Sequence[Layer] = ()
    paths: Sequence[str] = ()  # every file that was read


def exact_decimal(value: float) -> Fraction | float:
    """The shortest decimal that reads as this float, or the infinity."""
    return Fraction(repr(float(value))) if np.isfinite(value) else float(value)
