"""What `inputs` hands to `compute`."""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol

import numpy as np

End = Fraction | float  # a float only if infinite
Span = tuple[End, End]
TASK = 1 << 17  # values in one piece of parallel work
LEADING_COLUMNS = ("trace", "row", "unit", "label")  # in the table of `eval`, those that may come before x
X_KIND = "x_kind"  # its last column, if an x holds labels that might be taken for numbers
# A missing value is a NaN with a payload of its own, so it survives copies. No narrower float widens to it.
_GAP_BITS = np.uint64(0x7FF8_0000_0067_6170)
GAP = float(_GAP_BITS.view(np.float64))


def is_gap(values: np.ndarray) -> np.ndarray:
    return np.asarray(values, np.float64).view(np.uint64) == _GAP_BITS


class Rows(Protocol):
    """A vector, or a matrix of samples by units, that need not be in memory. Slices are float64."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


def row_blocks(rows: Rows, values: int = TASK) -> list[slice]:
    """Slices of about `values` values that cover the rows.

    They depend on the shape alone, so no result depends on the number of threads.
    """
    count, width = rows.shape[0], rows.shape[1] if len(rows.shape) > 1 else 1
    blocks = math.ceil(count / max(values // width, 1))
    step = math.ceil(count / blocks) if count else 1  # equal blocks keep the cores equally busy
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


class Layout(NamedTuple):
    title: str = ""
    x: str = ""  # the axes' titles
    y: str = ""
    log_x: bool = False
    log_y: bool = False


class Trace(NamedTuple):
    """A named series of data: inputs `x`, and perhaps measured outputs `y` of the same shape."""

    name: str
    x: Rows
    y: Rows | None = None
    labels: Sequence[str] | None = None  # one per row
    text_x: bool = False  # the labels were given as x, so `x` only counts them
    # How it is drawn: Plotly's "lines", "markers" or both; "bar", "horizontal bar", "histogram" or "heatmap"
    mode: str = ""
    stored_shape: tuple[int, ...] = ()  # if it had more than two dimensions
    layout: Layout = Layout()  # of the block that it came from
    times: Rows | None = None  # multiplies each output; of x's shape
    is_decimal: bool = False  # its numbers were text, so "0.1" may stand for a float32
    unit_labels: Sequence[str] | None = None  # one per column of a heat map

    @property
    def shape(self) -> tuple[int, ...]:
        """Of x as it was given, where `x` itself has at most two dimensions."""
        return self.stored_shape or self.x.shape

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


class Layer(NamedTuple):
    weight: np.ndarray  # outputs by inputs
    bias: np.ndarray | None
    activation: str


class DataBlock(NamedTuple):
    """The functions that one data block names, and the parameters that it sets."""

    activations: Sequence[str]
    settings: Mapping[str, Sequence[str]]


class Document(NamedTuple):
    """All that was read from some files and arrays."""

    traces: Sequence[Trace] = ()
    activations: Sequence[str] = ()
    settings: Mapping[str, Sequence[str]] = {}  # each parameter's first value, in any block
    span: Span | None = None
    points: int | None = None
    derivative: int = 0
    layout: Layout = Layout()
    layers: Sequence[Layer] = ()
    paths: Sequence[str] = ()  # every file that was read
    notes: Sequence[str] = ()  # what was left out or assumed, a line each
    blocks: Sequence[DataBlock] = ()


class Reading(NamedTuple):
    """What the user said about how to read files."""

    picked: Sequence[str] = ()  # the traces to keep; all, if empty
    x_column: str | None = None
    header: bool | None = None  # whether a table's first row holds names
    bits: str | None = None  # the format whose bit patterns hexadecimal cells and unsigned integers are
    needs_y: bool = False  # the question is about measured outputs, so inputs alone would not do


class Kernel(NamedTuple):
    """A caller's own code, which is run and not read."""

    label: str
    # Maps a float array of the format's values to a float array of the same shape, which may be float32.
    call: Callable[[np.ndarray], np.ndarray]
    thread_safe: bool = False  # compiled code, which worker threads may call; else only the caller's
    description: str = ""  # how it was built or imported, for the report


def exact_decimal(value: float) -> End:
    """The shortest decimal that reads as this float, or the infinity."""
    return Fraction(repr(float(value))) if np.isfinite(value) else float(value)
