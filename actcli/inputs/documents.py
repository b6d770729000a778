"""From a data block, as lists and dicts, to a Document."""

from typing import Any

from actcli import caps
from actcli.data import DataBlock, Document, Layout, Span
from actcli.errors import Error, closest, excerpt
from actcli.inputs.markdown import TOP_KEYS
from actcli.inputs.markup import place_of
from actcli.inputs.numbers import nearest_float, read_span
from actcli.inputs.traces import TraceReader, is_absent, text_of

_OTHER_KEYS = ("config", "frames", "date")  # which are no misspellings
_EXAMPLES = {
    "data": "[{x: [-1, 0, 1]}], with a dash before each trace if on lines of their own",
    "activations": '[relu, "x*tanh(x)"]',
    "set": "{beta: [0.5, 1]}",
    "range": "[-4, 4]",
}


def no_block(file: str) -> Error:
    return Error(f"{file}: there is no data block.", "Add 'data:', and under it '- x: [-1, 0, 1]'.")


def block_document(top: Any, reader: TraceReader) -> Document:
    """Read one data block.

    Args:
        top: the block, as YAML or JSON gave it.
        reader: reads its traces, and collects the notes on the file.
    """
    if not isinstance(top, dict):
        raise no_block(reader.file)
    _check_keys(top, reader)
    block, layout = _Keys(top, reader.file), _layout(top.get("layout"))
    activations, settings = block.activations(), block.settings()
    traces = reader.traces(block.data(), _axis_type(top.get("layout"), "x"))
    document = Document(
        traces=[trace._replace(layout=layout) for trace in traces],
        activations=activations,
        settings=settings,
        span=block.span(),
        points=block.count("points", 2, caps.POINTS),
        derivative=block.count("derivative", 0, 2) or 0,
        layout=layout,
        blocks=[DataBlock(activations, settings)],
    )
    if "network" not in block.given:
        return document
    from actcli.inputs.network import with_network

    return with_network(document, top, reader.file)


def _check_keys(top: dict, reader: TraceReader) -> None:
    """Refuse a misspelt key, and note an unknown one that holds numbers."""
    for key in top:
        if key in TOP_KEYS:
            continue
        place = place_of(reader.file, top, key)
        if key not in _OTHER_KEYS and (meant := closest(key, TOP_KEYS, 0.75)):
            raise Error(f"{place}: {excerpt(key)} is not a key.", f"Did you mean '{meant}'?")
        if _holds_data(top[key]):
            reader.notes.append(f"{place}: left out {excerpt(key)}, which is outside 'data'.")


class _Keys:
    """The values of a block's top-level keys, each checked for its form."""

    def __init__(self, top: dict, file: str) -> None:
        self.top, self.file = top, file
        self.given = {key: value for key, value in top.items() if not is_absent(value) and value != []}

    def data(self) -> list:
        data = self.given.get("data", [])
        if not isinstance(data, list):
            raise self._wrong("data")
        return data

    def activations(self) -> list[str]:
        if "activations" not in self.given:
            return []
        return _rejoined(self._texts(self.given["activations"], "activations"))

    def settings(self) -> dict[str, list[str]]:
        settings = self.given.get("set", {})
        if not isinstance(settings, dict):
            raise self._wrong("set")
        return {name: self._texts(values, "set") for name, values in settings.items()}

    def span(self) -> Span | None:
        if "range" not in self.given:
            return None
        ends = self._texts(self.given["range"], "range")
        if len(ends) != 2:
            raise self._wrong("range")
        return read_span(ends, self._place("range"))

    def count(self, key: str, least: int, most: int) -> int | None:
        if key not in self.given:
            return None
        text = str(self.given[key]).lower()
        text = {"true": "1", "false": "0"}.get(text, text)
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise Error(
                f"{self._place(key)}: {key} cannot be {excerpt(text)}.",
                f"Give a whole number from {least} to {most:,}.",
            )
        return int(text)

    def _texts(self, value: Any, key: str) -> list[str]:
        items = value if isinstance(value, list) else [value]
        if not items or not all(text_of(item) and not isinstance(item, dict) for item in items):
            raise self._wrong(key)
        return [str(item) for item in items]

    def _place(self, key: str) -> str:
        return place_of(self.file, self.top, key)

    def _wrong(self, key: str) -> Error:
        return Error(
            f"{self._place(key)}: cannot read '{key}'.", f"Write it like this: {key}: {_EXAMPLES[key]}"
        )


def _holds_data(value: Any) -> bool:
    if getattr(value, "is_reused", False):
        return False
    if isinstance(value, dict):
        return "bdata" in value or any(map(_holds_data, value.values()))
    items = value if isinstance(value, list) else []
    return any(
        _holds_data(item) if isinstance(item, list | dict) else nearest_float(str(item)) is not None
        for item in items
    )


def _rejoined(items: list[str]) -> list[str]:
    """In [max(x, 0), relu] without quotes, YAML splits the first formula at its comma."""
    formulas: list[str] = []
    for item in items:
        if formulas and formulas[-1].count("(") > formulas[-1].count(")"):
            formulas[-1] += f", {item}"
        else:
            formulas.append(item)
    return formulas


def _entry(owner: Any, key: str) -> Any:
    return owner.get(key) if isinstance(owner, dict) else None


def _axis_type(layout: Any, axis: str) -> str:
    return text_of(_entry(_entry(layout, f"{axis}axis"), "type"))


def _layout(layout: Any) -> Layout:
    title, x, y = (
        text_of(_entry(owner, "title"))
        for owner in (layout, _entry(layout, "xaxis"), _entry(layout, "yaxis"))
    )
    return Layout(title, x, y, _axis_type(layout, "x") == "log", _axis_type(layout, "y") == "log")
