"""Read YAML, JSON, JSON Lines and notes. Each may hold data blocks, traces, a list of numbers or a table."""

import re
from contextlib import suppress
from typing import Any

from actcli.data import Document, Reading
from actcli.errors import Error, closest
from actcli.inputs import markdown
from actcli.inputs.cells import bits_unused
from actcli.inputs.documents import block_document, no_block
from actcli.inputs.markdown import CONTENT_KEYS, TOP_KEYS
from actcli.inputs.markup import BadSyntax, load_json, load_yaml
from actcli.inputs.merging import merged
from actcli.inputs.records import columns_of, read_columns
from actcli.inputs.traces import TraceReader
from actcli.wording import option


def _mentions(text: str, *keys: str) -> bool:
    return bool(re.search(rf"""(?im)(?:^|[{{,])[ \t-]*["']?(?:{"|".join(keys)})["']?[ \t]*:""", text))


def read_markup(text: str, file: str, reading: Reading) -> Document:
    """YAML or JSON. If it is neither, it may be JSON Lines, or prose around a block."""
    if re.match(r"\s*[{\[]", text):
        with suppress(BadSyntax):  # the YAML parser then finds the line
            return _read_json(text, file, reading)
    if markdown.has_data_fence(text):
        return read_note(text, file, reading)
    try:
        tops = load_yaml(text, file)
    except BadSyntax:
        if markdown.BLOCK_START.search(text):
            return read_note(text, file, reading)
        raise
    return _read_tops(tops, file, reading)


def _read_json(text: str, file: str, reading: Reading) -> Document:
    first, _, others = text.lstrip().partition("\n")
    if first.rstrip().endswith(("}", "]")) and re.match(r"\s*[{\[]", others):
        return read_json_lines(text, file, reading)
    top = load_json(text, file)
    try:
        return _read_tops([top], file, reading)
    except Error:
        if isinstance(top, dict) and columns_of(top) is None:
            _read_tops(load_yaml(text, file), file, reading)  # for the same error, with its line
        raise


def read_json_lines(text: str, file: str, reading: Reading) -> Document:
    if text.lstrip().startswith("[\n"):  # one array, whatever the file is called
        return read_markup(text, file, reading)
    lines = enumerate(text.split("\n"), 1)
    items = [load_json(line, f"{file}, line {count}") for count, line in lines if line.strip()]
    is_blocks = isinstance(items[0], dict) and isinstance(items[0].get("data"), list)
    return _read_tops(items if is_blocks else [items], file, reading)


def _read_tops(tops: list[Any], file: str, reading: Reading) -> Document:
    if len(tops) == 1 and (columns := columns_of(tops[0])) is not None:
        return read_columns(columns, tops[0], file, reading)
    reader = TraceReader(file, reading.bits)
    return _finished([block_document(_as_block(top), reader) for top in tops], reader, reading)


def _as_block(top: Any) -> Any:
    """Traces and plain lists need no 'data:' above them."""
    if isinstance(top, list) and top:
        return {"data": top if isinstance(top[0], dict) else [{"x": top}]}
    return {"data": [top]} if _is_trace(top) and top.keys().isdisjoint(CONTENT_KEYS) else top


def _is_trace(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(key), list) for key in "xyzXYZ")


def read_note(text: str, file: str, reading: Reading) -> Document:
    """Every data block in Markdown or other prose. Those of other programs are passed over."""
    reader = TraceReader(file, reading.bits)
    documents = [
        block_document(_as_block(top), reader)
        for block in markdown.blocks(text, file)
        for top in _data_blocks(block, reader)
    ]
    return _finished(documents, reader, reading)


def _is_meant_as_data(block: markdown.Block) -> bool:
    is_stated = block.language == "yaml" and _mentions(block.text, *CONTENT_KEYS)
    return block.language == "plotly" or is_stated or bool(markdown.BLOCK_START.match(block.text))


def _data_blocks(block: markdown.Block, reader: TraceReader) -> list[Any]:
    """The YAML documents in a block that are data blocks. One that only seems so is left out with a note."""
    is_meant = _is_meant_as_data(block)
    if not is_meant and not _mentions(block.text, *TOP_KEYS, "activation", "[xyz]"):
        return []
    left_out = f"{reader.file}, line {block.first_line}: left out this block, which is no data block."
    try:
        tops = load_yaml(block.text, reader.file, block.first_line)
    except Error:
        if is_meant or re.search(r"(?m)^[ \t-]*[xy]: \[.*\n[ \t]*[xy]: \[|^\s*data:", block.text):
            raise
        if block.language:
            reader.notes.append(left_out)
        return []
    ours = tops if block.language == "plotly" else list(filter(_is_ours, tops))
    if is_meant and len(ours) < len(tops):
        reader.notes.append(left_out)
    return ours


def _is_ours(top: Any) -> bool:
    """Whether it is a data block, traces or their settings, and not the settings of some other program."""
    if not isinstance(top, dict):
        return isinstance(top, list) and any(map(_is_trace, top))
    if _is_trace(top) or any(_is_content(key, value) for key, value in top.items()):
        return True
    is_settings = top.keys() <= set(TOP_KEYS) - {"data", "network", "weights"}
    return is_settings and isinstance(top.get("layout", {}), dict)


def _is_content(key: str, value: Any) -> bool:
    """Whether the key is, or is a misspelling of, one that holds traces, functions or layers."""
    if key == "date" or not closest(key, CONTENT_KEYS, 0.75):
        return False
    has_axis = isinstance(value, dict) and any(name.strip("- ") in ("x", "y", "z") for name in value)
    return has_axis or isinstance(value, list)


def _finished(documents: list[Document], reader: TraceReader, reading: Reading) -> Document:
    file, whole = reader.file, merged(documents)
    if not (whole.traces or whole.activations or whole.layers):
        mend = "Give a curve, samples or a matrix, as in 'data: [{x: [-1, 0, 1]}]'."
        raise Error(reader.notes[0], mend) if reader.notes else no_block(file)
    said = [*(f"{file}: {note}" for note in whole.notes), *reader.notes]
    if reading.x_column is not None:
        said.append(f"{file}: {option('x_column')} has no effect: a data block names its own x.")
    if reading.bits and not reader.has_bits:
        said.append(bits_unused(file))
    return whole._replace(notes=said)
