"""From Plotly traces, as lists and dicts, to Traces."""

import re
from typing import Any, NamedTuple

import numpy as np

from actcli.data import GAP, Trace
from actcli.errors import Error, excerpt
from actcli.inputs.cells import (
    PLAIN,
    Kind,
    Notation,
    not_a_number,
    read_cell,
    read_cells,
    rounding_note,
)
from actcli.inputs.markup import is_flat, is_quoted, place_of
from actcli.inputs.names import rows_by_name
from actcli.spreadsheets import is_printed_value

Labels = list[str] | None
# Plotly's types of trace. It draws the misspellings "line" and "lines" as scatter.
_CURVES = ("", "scatter", "scattergl", "line", "lines", "bar")
_SAMPLES = ("box", "violin", "histogram")
_GRIDS = ("heatmap", "heatmapgl", "contour", "surface")


def is_absent(value: Any) -> bool:
    return value is None or value == ""


def text_of(value: Any) -> str:
    """Plotly takes a title as text, or as a mapping with the key `text`."""
    value = value.get("text") if isinstance(value, dict) else value
    return "" if is_absent(value) or isinstance(value, list | dict) else str(value)


def label_of(item: Any) -> str:
    return "" if item is None else str(item)


def read_numbers(owner: dict, key: str, file: str) -> np.ndarray:
    return TraceReader(file, None).array(owner, key)


class _Given(NamedTuple):
    """A trace as the file gives it. Its keys may be in either letter case."""

    fields: dict
    keys: dict[str, str]  # from lower case to the file's spelling, for those that have a value
    place: str

    def get(self, key: str) -> Any:
        return self.fields.get(self.keys.get(key))

    def text(self, key: str) -> str:
        return text_of(self.get(key))

    @property
    def name(self) -> str:
        return self.text("name")

    @property
    def kind(self) -> str:
        return self.text("type").lower()


def _given_trace(fields: Any, place: str) -> _Given:
    if not isinstance(fields, dict):
        raise Error(f"{place}: {excerpt(fields, 30)} is no trace.", "Write each as '- x: [1, 2, 3]'.")
    present = [key for key, value in fields.items() if not is_absent(value)]
    keys = {key.lower(): key for key in present}
    if len(keys) < len(present):
        raise Error(f"{place}: a key is given twice, in different letter case.", "Remove one.")
    return _Given(fields, keys, place)


class TraceReader:
    """Reads the traces of one file, and keeps the notes on them and whether they had bit patterns."""

    def __init__(self, file: str, bits: str | None) -> None:
        self.file, self.notation = file, Notation(bits=bits, is_data_block=True)
        self.notes: list[str] = []
        self.has_bits = False

    def traces(self, data: list, x_type: str = "") -> list[Trace]:
        """`x_type` is the type of the layout's x axis."""
        traces = []
        for i, given in enumerate(data):
            traces += self._read(
                _given_trace(given, f"{place_of(self.file, data, i)}, trace {i + 1}"), x_type
            )
        return traces

    def _read(self, given: _Given, x_type: str) -> list[Trace]:
        """Empty if the trace is left out, which a note then says."""
        if "z" in given.keys and given.kind in (*_CURVES, *_GRIDS, "scatter3d"):
            z = self._axis(given, "z")
            if z.ndim == 2:
                return [_heat_map(given, z) if given.kind in _GRIDS else Trace(given.name, z)]
            if given.kind not in _GRIDS:
                self.notes.append(f"{given.place}: left out z, which is no matrix.")
                return [self._curve(given, x_type)]
        if given.kind in _CURVES:
            return [self._curve(given, x_type)]
        traces = self._samples(given) if given.kind in _SAMPLES else []
        if not traces:
            has_axis = "x" in given.keys or "y" in given.keys
            why = "holds no curve, samples or matrix" if has_axis else "has neither x nor y"
            self.notes.append(f"{given.place}: left out this {excerpt(given.kind)} trace, which {why}.")
        return traces

    def _samples(self, given: _Given) -> list[Trace]:
        """The values of a box, violin or histogram, as a trace for each group. Their order means nothing."""
        axes = [axis for axis in "yx" if axis in given.keys]
        if given.text("orientation") == "h":
            axes.reverse()
        is_weighted = given.kind == "histogram" and len(axes) == 2
        if not axes or is_weighted or "median" in given.keys or self._holds_words(given.get(axes[0])):
            return []
        values = self._axis(given, axes[0])
        groups = _labels(given.get(axes[-1]), len(values)) if len(axes) == 2 else None
        return _grouped(Trace(given.name, values, mode="histogram"), groups)

    def _holds_words(self, items: Any) -> bool:
        return is_flat(items) and read_cells(items, self.notation).is_text

    def _curve(self, given: _Given, x_type: str) -> Trace:
        mode = _mode(given)
        across, up = ("y", "x") if mode == "horizontal bar" else ("x", "y")
        if up not in given.keys:
            if across not in given.keys:
                raise Error(f"{given.place}: the trace has neither x nor y.", "Add x: [1, 2, 3].")
            x = self._axis(given, across)
            return Trace(given.name, x, None, _labels(given.get("text"), len(x)), mode=mode)
        y = self._axis(given, up)
        if across in given.keys:
            x, categories = self._inputs(given, across, x_type if across == "x" else "")
        else:
            start, step = (
                self._scalar(given.fields, f"{across}0", 0),
                self._scalar(given.fields, f"d{across}", 1),
            )
            with np.errstate(all="ignore"):
                x, categories = start + step * np.arange(float(len(y))), None
        if x.shape != y.shape:
            sizes = [" by ".join(map(str, values.shape)) for values in (x, y)]
            raise Error(
                f"{given.place}: {across} has {sizes[0]} values and {up} has {sizes[1]}.", "Make them equal."
            )
        labels = categories or _labels(given.get("text"), len(x))
        return Trace(given.name, x, y, labels, text_x=bool(categories), mode=mode)

    def _inputs(self, given: _Given, axis: str, axis_type: str) -> tuple[np.ndarray, Labels]:
        """An x holds labels if it is mostly words, if its axis has categories, or if bars quote it."""
        items = given.get(axis)
        if not is_flat(items):
            return self._axis(given, axis), None
        is_quoted_by_bars = given.kind == "bar" and axis_type in ("", "-") and is_quoted(items)
        cells = read_cells(items, self.notation)
        has_words = cells.is_text and not is_printed_value(cells.texts[cells.words[0]])
        if axis_type == "category" or is_quoted_by_bars or has_words:
            return np.arange(float(len(items))), list(map(label_of, items))
        return self._axis(given, axis) if len(cells.odd) else cells.values, None

    def _axis(self, given: _Given, axis: str) -> np.ndarray:
        return self.array(given.fields, given.keys[axis])

    def array(self, owner: dict, key: str) -> np.ndarray:
        """A list of numbers, a matrix, or a base64 typed array."""
        value, place = owner[key], place_of(self.file, owner, key)
        if isinstance(value, dict) and "bdata" in value:
            values = _typed_array(value, f"{place}: {key}")
            if values.dtype.kind != "f":
                return self._numbers(values.ravel().tolist(), key).reshape(values.shape)
            with np.errstate(all="ignore"):
                return np.where(np.isnan(values), GAP, values.astype(np.float64))  # its only way to hold one
        if not isinstance(value, list):
            raise Error(f"{place}: {key} is not a list.", f"Write {key}: [1, 2, 3].")
        if not value or value[0] == []:
            raise Error(f"{place}: {key} is empty.", "Give it some numbers.")
        return self._matrix(value, key) if isinstance(value[0], list) else self._numbers(value, key)

    def _matrix(self, rows: list, key: str) -> np.ndarray:
        width = len(rows[0])
        for i, row in enumerate(rows):
            if not isinstance(row, list) or len(row) != width:
                count = len(row) if isinstance(row, list) else 1
                raise Error(
                    f"{place_of(self.file, rows, i)}: the matrix {key} is ragged: row {i + 1} has {count} "
                    f"values and row 1 has {width}.",
                    "Make the rows equally long.",
                )
        return self._numbers(rows, key, width).reshape(len(rows), -1)

    def _numbers(self, items: list, key: str, width: int = 0) -> np.ndarray:
        """`width` is that of the rows, if the items are rows."""
        place = place_of(self.file, items)
        try:
            cells = read_cells([cell for row in items for cell in row] if width else items, self.notation)
        except TypeError:
            raise Error(f"{place}: {key} nests too deeply.", "Give a list, or a list of rows.") from None
        if not len(cells.odd):
            return cells.values
        if len(cells.words):
            word = cells.words[0]
            row, at = divmod(int(cells.odd[word]), width or len(items))
            items, key = (items[row], f"row {row + 1} of {key}") if width else (items, key)
            place = f"{place_of(self.file, items, at)}, value {at + 1} of {key}"
            raise not_a_number(place, cells.texts[word], self.notation)
        if cells.count(Kind.ROUNDED):
            self.notes.append(rounding_note(f"{place}, {key}", cells.texts))
        self.has_bits |= bool(cells.count(Kind.BITS))
        return cells.values

    def _scalar(self, owner: dict, key: str, default: float) -> float:
        text = label_of(owner.get(key))
        kind, value = read_cell(text)
        if kind >= Kind.WORD:
            raise not_a_number(f"{place_of(self.file, owner, key)}, {key}", text, PLAIN)
        return default if kind == Kind.GAP else value


def _mode(given: _Given) -> str:
    if given.kind != "bar":
        return given.text("mode")
    return "horizontal bar" if given.text("orientation") == "h" else "bar"


def _labels(items: Any, count: int) -> Labels:
    """None unless the items are a list of this length."""
    if isinstance(items, dict) and "bdata" in items:
        items = _typed_array(items, "a trace's axis").tolist()
    return list(map(label_of, items)) if isinstance(items, list) and len(items) == count else None


def _heat_map(given: _Given, z: np.ndarray) -> Trace:
    if given.text("transpose").lower() == "true":
        z = np.ascontiguousarray(z.T)
    rows, columns = _labels(given.get("y"), z.shape[0]), _labels(given.get("x"), z.shape[1])
    return Trace(given.name, z, None, rows, mode="heatmap", unit_labels=columns)


def _grouped(samples: Trace, groups: Labels) -> list[Trace]:
    """A trace for each group that the samples belong to."""
    rows = rows_by_name(groups or ())
    if len(rows) < 2:
        return [samples]
    prefix = f"{samples.name}: " if samples.name else ""
    return [samples._replace(name=prefix + group, x=samples.x[:][own]) for group, own in rows.items()]


def _typed_array(spec: dict, place: str) -> np.ndarray:
    import base64

    kind = str(spec.get("dtype"))
    try:
        raw = base64.b64decode(spec["bdata"], validate=True)
        if not raw or not re.fullmatch(r"[iu][1248]|u1c|f[248]|(u?int|float)\d+", kind):
            raise ValueError
        values = np.frombuffer(raw, np.dtype(kind.rstrip("c")).newbyteorder("<"))
        values = values.reshape([int(size) for size in re.findall(r"\d+", str(spec.get("shape", "")))] or -1)
        return values.reshape(-1, values.shape[-1]) if values.ndim > 2 else values
    except (TypeError, ValueError):
        raise Error(
            f"{place} is a typed array whose dtype, bdata and shape do not fit.", "Save it again."
        ) from None
