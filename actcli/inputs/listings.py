"""Read back the long table that `eval` writes, with its trace, row and unit columns."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from actcli.data import LEADING_COLUMNS, X_KIND, Trace, is_gap
from actcli.errors import Error
from actcli.inputs.cells import not_a_number, read_cells
from actcli.inputs.names import rows_by_name
from actcli.inputs.tally import Tally

TEXT_NAMES = ("trace", "label", X_KIND)
# A float as Python or polars spells it, or a gap
_AS_WRITTEN = r"(-?(\d+\.(0|\d*[1-9])|\d(\.\d+)?e[-+]?\d+|inf)|nan|NaN)?"


def is_listing(names: Sequence[str]) -> bool:
    """Whether a table starts with the columns of `eval`."""
    return "x" in names and all(name in LEADING_COLUMNS for name in names[: names.index("x")])


def is_summary(names: Sequence[str]) -> bool:
    """Whether it is a table of `eval` with rows by function, in which counts and flags are data."""
    return "function" in names[:3]


def is_own_output(names: Sequence[str], numbers: Iterable[str]) -> bool:
    """Whether `eval` may have written a table with these columns and these cells of numbers."""
    return is_listing(names) and all(re.fullmatch(_AS_WRITTEN, cell) for cell in numbers)


def is_long(names: Sequence[str]) -> bool:
    """Whether each row says more of itself than a plain table's does."""
    return may_mix_x(names) or names[:2] == ["row", "unit"]


def may_mix_x(names: Sequence[str]) -> bool:
    """Whether the column x may hold labels for one trace and numbers for another."""
    return names[0] == "trace" or X_KIND in names


def regrouped(tally: Tally, outputs: list[int]) -> list[Trace]:
    """A trace for each name in the column `trace` and each of the `outputs` that it has values in."""
    names, values = tally.source.names, tally.values[:]
    wanted = [*TEXT_NAMES, "x"] if tally.words[names.index("x")] or X_KIND in names else TEXT_NAMES
    texts = {
        name: np.array(tally.source.texts(names.index(name)), object) for name in wanted if name in names
    }
    groups = rows_by_name(texts.get("trace", [""] * len(values)))
    columns = {names[i]: i for i in outputs if names[i] not in LEADING_COLUMNS}
    traces = []
    for name, rows in groups.items():
        own_texts = {key: column[rows].tolist() for key, column in texts.items()}
        inputs, cells = _inputs(name, values[rows], own_texts, tally, is_alone=len(groups) == 1)
        traces += _with_outputs(inputs, cells, columns, is_alone=len(groups) == 1)
    return traces


def _inputs(
    name: str, cells: np.ndarray, texts: dict[str, list[str]], tally: Tally, is_alone: bool
) -> tuple[Trace, np.ndarray]:
    """One trace without its y, and its cells in the shape of its x, with the columns on the last axis."""
    names = tally.source.names
    x = names.index("x")
    text_x = any(texts.get(X_KIND, ())) or _holds_labels(texts.get("x", []), tally)
    labels = texts.get("x" if text_x else "label", [])
    if not (text_x or is_alone or any(labels)):  # the column is there for another trace
        labels = []
    values = np.arange(float(len(cells)))
    width = _width(cells[:, names.index("unit")], tally.source.file) if "unit" in names[:x] else 0
    if width:
        cells, labels = cells.reshape(-1, width, len(names)), labels[::width]
    return Trace(name, values if text_x else cells[..., x].copy(), None, labels or None, text_x), cells


def _with_outputs(inputs: Trace, cells: np.ndarray, columns: dict[str, int], is_alone: bool) -> list[Trace]:
    present = [name for name, i in columns.items() if not is_gap(cells[..., i]).all()]
    if not present and (inputs.text_x or is_alone):  # its y is all gaps, and not merely absent
        present = list(columns)[:1]
    traces = [
        inputs._replace(name=_output_name(inputs.name, name), y=cells[..., columns[name]].copy())
        for name in present
    ]
    return traces or [inputs]


def _output_name(trace: str, column: str) -> str:
    if not trace:
        return column
    return trace if column == "y" else f"{trace}: {column}"


def _holds_labels(x: list[str], tally: Tally) -> bool:
    cells = read_cells(x, tally.source.notation)
    if len(cells.words) and not cells.is_text:
        raise not_a_number(
            f"{tally.source.file}, column 'x'", cells.texts[cells.words[0]], tally.source.notation
        )
    return cells.is_text


def _width(units: np.ndarray, file: str) -> int:
    """Of a matrix, or 0 for a vector."""
    width = int(min(units.max(), len(units))) + 1 if (units >= 0).all() else 0
    if width and (len(units) % width or (units != np.arange(len(units)) % width).any()):
        raise Error(f"{file}: the units do not count from 0 to {width - 1} in every row.", "Write it again.")
    return width
