"""Read any supported files into one Document."""

import os
import re
from collections.abc import Sequence
from typing import IO, Literal

from actcli.data import Document, Reading
from actcli.errors import Error
from actcli.inputs import markdown
from actcli.inputs.foreign import not_text, refuse_foreign
from actcli.inputs.merging import merged
from actcli.inputs.names import picked_traces
from actcli.inputs.sources import hardware_file_error, opened, peek
from actcli.wording import option

Form = Literal["table", "markup", "lines", "note", "hardware", "parquet"]
_FORMS: dict[str, Form] = {
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".yaml", ".yml", ".json"), "markup"),
    **dict.fromkeys((".jsonl", ".ndjson"), "lines"),
    **dict.fromkeys((".md", ".markdown", ".qmd", ".rmd", ".mdx"), "note"),
    **dict.fromkeys((".mem", ".mif", ".hex", ".coe"), "hardware"),
    ".parquet": "parquet",
}
# As in {"x": or [{ or [[1,
_JSON_START = r"""\s*(\{\s*["'\w].*:|\[[\s\[]*(\{|-?[\d.][-+\d.eE]*\s*[],]))"""
_FENCE = r"\s*```\w*\n"
_HEADER = r"(?i)(\w+[,\t])*(x|tokens?|labels?|logits?)[,\t\n]"  # as in id,token,


def read_files(files: Sequence[str], in_memory: Sequence[object], reading: Reading) -> Document:
    """Read files and arrays into one Document, in which every trace has a name of its own.

    Args:
        files: paths, with "-" for standard input.
        in_memory: arrays, tensors, data frames, and mappings from names to arrays.
        reading: what the user said about how to read them.
    """
    files = list(dict.fromkeys(files))
    documents = [_read(path, reading) for path in files]
    if in_memory:
        from actcli.inputs.memory import read_memory

        documents += [_without_header(read_memory(data, reading), "the data", reading) for data in in_memory]
    paths = [*files, *["data"] * len(in_memory)]
    found = [(path, trace) for path, document in zip(paths, documents) for trace in document.traces]
    whole = merged(documents)
    return whole._replace(
        traces=picked_traces(found, reading.picked, len(paths) > 1), paths=[*files, *whole.paths]
    )


def _read(path: str, reading: Reading) -> Document:
    name = "standard input" if path == "-" else path
    form = _FORMS.get(os.path.splitext(path.lower().removesuffix(".gz"))[1])
    with opened(path, name) as file:
        head = peek(file, 1 << 20)
        if not head.strip():
            raise Error(f"{name}: the file is empty.", "Give one with a data block, a table or an array.")
        if form == "hardware":
            raise hardware_file_error(name)
        if (document := _read_binary(path, file, head, form, name, reading)) is not None:
            return _without_header(document, name, reading)
        text = head.decode("utf-8-sig", errors="replace").replace("\r", "\n")
        _refuse_misnamed(text, name, form)
        try:
            document = _read_text(file, name, form or _sniffed(text), reading)
        except UnicodeDecodeError:
            raise not_text(head, name) from None
    return document._replace(traces=[trace._replace(is_decimal=True) for trace in document.traces])


def _refuse_misnamed(text: str, name: str, form: Form | None) -> None:
    if form == "table" and (re.match(_JSON_START, text) or markdown.BLOCK_START.match(text)):
        raise Error(f"{name}: it holds YAML or JSON, and no table.", "Change its extension to .yaml.")
    is_records = form == "markup" and re.match(rf"{_FENCE}\s*\[", text) and not re.search(r":\s*\[", text)
    if is_records or (form in ("table", "lines") and re.match(_FENCE, text)):
        raise Error(f"{name}: it is wrapped in a Markdown fence.", "Remove the lines that start with ```.")


def _read_binary(
    path: str, file: IO[bytes], head: bytes, form: Form | None, name: str, reading: Reading
) -> Document | None:
    """Arrays or Parquet, whatever the extension. None if the file, which starts with `head`, may be text."""
    if form is None or b"\0" in head or b'"weight_map"' in head:
        from actcli.inputs.arrays import read_tensors

        if (tensors := read_tensors(path, file, name, reading)) is not None:
            return tensors
    refuse_foreign(head, name)
    if form == "parquet" or (head.startswith(b"PAR1") and b"\0" in head):
        from actcli.inputs.parquet import read_parquet

        return read_parquet(file, name, reading)
    return None


def _sniffed(text: str) -> Form:
    if re.match(_JSON_START, text):
        return "markup"
    if re.match(_HEADER, text):
        return "table"
    has_start = ":" in text and markdown.BLOCK_START.search(text)
    return "markup" if has_start or markdown.has_data_fence(text) else "table"


def _read_text(file: IO[bytes], name: str, form: Form, reading: Reading) -> Document:
    if form == "table":
        from actcli.inputs.delimited.table import read_table

        return read_table(file, name, reading)
    from actcli.inputs.structured import read_json_lines, read_markup, read_note

    text = file.read().decode("utf-8-sig")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    read = {"markup": read_markup, "lines": read_json_lines, "note": read_note}[form]
    return _without_header(read(text, name, reading), name, reading)


def _without_header(document: Document, name: str, reading: Reading) -> Document:
    if reading.header is None:
        return document
    note = f"{name}: {option('header', reading.header)} has no effect: it is no text table."
    return document._replace(notes=[*document.notes, note])
