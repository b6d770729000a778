"""Read a data frame, of pandas or polars, as the table that it would be in a file."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

import numpy as np

from actcli.data import TASK, Document, Reading
from actcli.errors import Error, excerpt
from actcli.inputs.cells import Notation, odd_places, with_odd_cells
from actcli.inputs.columns import left_out, no_numbers, table_document
from actcli.inputs.stored import StoredArray
from actcli.inputs.tally import Chunk, TableSource


class Frame(Protocol):
    """Typed columns, with those of the index first."""

    names: list[str]
    index_levels: int
    unusable: dict[str, str]  # the types of the columns that hold neither numbers nor text

    def matrix(self) -> np.ndarray | None:
        """All the cells, if they are floats or signed integers that are in memory already."""

    def batches(self, rows: int) -> Iterator[Any]:
        """Consecutive rows, about so many at a time."""

    def numbers(self, batch: Any) -> np.ndarray:
        """Its cells in float64, with NaN for any that is to be read as text."""

    def cell_texts(self, batch: Any, column: int, rows: np.ndarray) -> list[str]:
        """Those cells as a CSV would hold them."""

    def first_row(self) -> list[str]: ...

    def column_texts(self, column: int) -> list[str]: ...


def frame_document(frame: Frame, name: str, reading: Reading) -> Document:
    for key, dtype in frame.unusable.items():
        if not frame.names or key.lower() == (reading.x_column or "x").lower():
            raise Error(
                f"{name}: column {excerpt(key)} holds values of type {dtype}.",
                "Save plain numbers, with a column for each unit.",
            )
    if not frame.names:
        raise no_numbers(name)
    notation, held = Notation(bits=reading.bits), _plain_matrix(frame)
    source = TableSource(
        file=name,
        names=frame.names,
        first_row=frame.first_row(),
        chunks=() if held else _chunks(frame, name, notation),
        texts=frame.column_texts,
        notation=notation,
        index_levels=frame.index_levels,
        held=held,
    )
    document = table_document(source, reading)
    if not frame.unusable:
        return document
    said = left_out([f"column {excerpt(key)}" for key in frame.unusable], "neither numbers nor text")
    return document._replace(notes=[f"{name}: {said}", *document.notes])


def _plain_matrix(frame: Frame) -> StoredArray | None:
    """Ordinary numbers, among which no NaN may be a gap, need no pass over their cells."""
    matrix = frame.matrix()
    if matrix is None or not matrix.size:
        return None
    ends = np.array([matrix.min(), matrix.max()], np.float64)
    return None if len(odd_places(ends)) else StoredArray.of(matrix)


def _chunks(frame: Frame, name: str, notation: Notation) -> Iterator[Chunk]:
    first = 0
    for batch in frame.batches(max(4 * TASK // len(frame.names), 100)):
        values = frame.numbers(batch)
        odd = odd_places(values)
        texts = _texts_at(odd, len(frame.names), partial(frame.cell_texts, batch))
        yield Chunk(with_odd_cells(values.ravel(), odd, texts, notation), partial(_place, name, first))
        first += len(values)


def _place(name: str, first: int, row: int) -> str:
    return f"{name}, row {first + row + 1}"


def _texts_at(places: np.ndarray, width: int, read: Callable[[int, np.ndarray], list[str]]) -> list[str]:
    """The texts at these places of a flattened batch, fetched a column at a time."""
    if not len(places):
        return []
    rows, columns = np.divmod(places, width)
    texts, order = np.empty(len(places), object), np.argsort(columns, kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(columns[order])) + 1):
        texts[part] = read(int(columns[part[0]]), rows[part])
    return texts.tolist()


class PandasFrame:
    """NaN is how pandas marks a missing value, so it is a gap, as it is in the files that pandas writes."""

    def __init__(self, frame: Any, bits: str | None) -> None:
        frame, self.unusable = _without_unusable(frame)
        index = [] if _only_numbers_rows(frame.index) else list(frame.index.names)
        self.names, self.index_levels = list(map(_joined, [*index, *frame.columns])), len(index)
        self._frame = frame
        if index:
            self._frame = frame.set_axis(range(frame.shape[1]), axis=1).reset_index(allow_duplicates=True)
        self._kinds = [dtype.kind for dtype in self._frame.dtypes]
        self._has_patterns = bits is not None

    def matrix(self) -> np.ndarray | None:
        is_plain = all(
            isinstance(dtype, np.dtype) and dtype.kind in "fi" for dtype in set(self._frame.dtypes)
        )
        return self._frame.to_numpy() if is_plain else None

    def batches(self, rows: int) -> Iterator[Any]:
        return (self._frame.iloc[start : start + rows] for start in range(0, len(self._frame), rows))

    def numbers(self, batch: Any) -> np.ndarray:
        numeric = np.isin(self._kinds, list("bif" if self._has_patterns else "bifu"))
        values = np.full(batch.shape, np.nan)
        values[:, numeric] = batch.iloc[:, numeric].astype(np.float64).to_numpy()
        return values

    def cell_texts(self, batch: Any, column: int, rows: np.ndarray) -> list[str]:
        is_patterns = self._has_patterns and self._kinds[column] == "u"
        return _written(batch.iloc[rows, column], hex if is_patterns else str)

    def first_row(self) -> list[str]:
        cells = self._frame.head(1).to_numpy(object).ravel()
        return list(map(str, cells)) or [""] * len(self.names)

    def column_texts(self, column: int) -> list[str]:
        return _written(self._frame.iloc[:, column], str)


def _without_unusable(frame: Any) -> tuple[Any, dict[str, str]]:
    """And the types of the columns that were left out: complex numbers, durations and lists."""
    unusable = {}
    for i, dtype in enumerate(frame.dtypes):
        first = frame.iat[0, i] if dtype.kind == "O" and len(frame) else None
        if isinstance(first, list | tuple | dict | np.ndarray):
            unusable[i] = type(first).__name__
        elif dtype.kind in "cm":
            unusable[i] = str(dtype)
    usable = frame.iloc[:, [i not in unusable for i in range(frame.shape[1])]] if unusable else frame
    return usable, {_joined(frame.columns[i]): dtype for i, dtype in unusable.items()}


def _only_numbers_rows(index: Any) -> bool:
    return type(index).__name__ == "RangeIndex" and (index.name, index.start, index.step) == (None, 0, 1)


def _joined(name: object) -> str:
    """The levels of a column's name are joined by dots."""
    if isinstance(name, tuple):
        return ".".join(filter(None, map(_joined, name)))
    return "" if name is None else str(name)


def _written(cells: Any, spell: Callable[[Any], str]) -> list[str]:
    return ["" if is_gap else spell(cell) for cell, is_gap in zip(cells.tolist(), cells.isna().tolist())]
