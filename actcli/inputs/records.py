"""Tables as JSON and YAML hold them: a list of records, or an object of columns."""

from collections.abc import Collection
from itertools import pairwise
from typing import Any

from actcli.data import Document, Reading
from actcli.errors import Error, closest, excerpt
from actcli.inputs.cells import Kind, Notation, read_cell, read_cells
from actcli.inputs.markdown import CONTENT_KEYS, TOP_KEYS
from actcli.inputs.markup import all_are, is_flat
from actcli.inputs.traces import label_of

_NAMES = ("x", "y", "logit", "logits")
Columns = dict[str, Any]  # any entry that is not a list of cells is left out


def columns_of(top: Any) -> Columns | None:
    """None unless it is a table, and not a data block, a list of traces or a plain list.

    >>> columns_of([{"x": 1, "y": 2}, {"x": 3}])
    {'x': [1, 3], 'y': [2, None]}
    """
    if isinstance(top, list):
        return _of_list(top)
    if not isinstance(top, dict) or all(key in TOP_KEYS or closest(key, TOP_KEYS, 0.75) for key in top):
        return None
    if all_are(top.values(), int | float | None):
        return {"token": list(top), "logit": list(top.values())}
    if top.keys() & CONTENT_KEYS:
        return _of_pandas_object(top)
    if all_are(top.values(), dict):
        return _of_objects(top)
    return top if any(map(is_flat, top.values())) else None


def _of_list(top: list) -> Columns | None:
    if all_are(top, list):  # pandas' orient="values", if it has labels
        has_labels = any(all(map(_is_word, ends)) for ends in zip(top[0], top[-1]))
        return _of_split({"columns": list(range(len(top[0]))), "data": top}) if has_labels else None
    is_records = all_are(top, dict) and not any(isinstance(top[0].get(key), list | dict) for key in "xyz")
    return _of_records(top) if is_records else None


def _of_pandas_object(top: dict) -> Columns | None:
    """The forms in which pandas puts the rows under the key `data`."""
    if top.keys() == {"schema", "data"}:  # orient="table"
        return columns_of(top["data"])
    if top.keys() - {"index"} == {"columns", "data"}:
        return _of_split(top)
    if top.keys() - {"index"} == {"name", "data"} and is_flat(top["data"]):  # a Series
        return _index_of(top) | {label_of(top["name"]) or "0": top["data"]}
    return None


def _of_objects(top: dict[str, dict]) -> Columns:
    if _lead_of_outer_keys(top) < 0:  # pandas' orient="index"
        return {"": list(top)} | _of_records(list(top.values()))
    index = list(dict.fromkeys(key for column in top.values() for key in column))
    return {"": index} | {name: list(map(column.get, index)) for name, column in top.items()}


def _index_of(top: dict) -> Columns:
    return {"": top["index"]} if "index" in top else {}


def _declared_index(top: Any) -> list:
    """The columns that pandas' orient="table" names as the index."""
    schema = top.get("schema") if isinstance(top, dict) else None
    keys = schema.get("primaryKey") if isinstance(schema, dict) else None
    return keys if isinstance(keys, list) else []


def _lead_of_outer_keys(top: dict[str, dict]) -> int:
    """How much more they look like the names of columns than the inner ones: x and y, words, or numbers."""

    def rank(keys: Collection[str]) -> int:
        is_named = len(keys) < 20 and any(key.lower() in _NAMES for key in keys)  # a vocabulary has x too
        return is_named + any(map(_is_word, keys))

    return rank(top) - rank(next(iter(top.values())))


def _is_two_way(top: Any) -> bool:
    """Whether it is an object of objects that may as well hold rows as columns."""
    return isinstance(top, dict) and all_are(top.values(), dict) and not _lead_of_outer_keys(top)


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and read_cell(cell)[0] == Kind.WORD


def _of_records(records: list[dict]) -> Columns:
    names = dict.fromkeys(key for record in records for key in record)
    return {name: [record.get(name) for record in records] for name in names}


def _of_split(top: dict) -> Columns | None:
    """pandas' orient="split"."""
    names, rows = top["columns"], top["data"]
    if not (is_flat(names) and isinstance(rows, list) and all_are(rows, list)):
        return None
    if set(map(len, rows)) != {len(set(map(str, names)))} or len(rows[0]) != len(names):
        return None
    return _index_of(top) | {str(name): list(column) for name, column in zip(names, zip(*rows))}


def read_columns(columns: Columns, top: Any, file: str, reading: Reading) -> Document:
    """`columns` are what `columns_of` found in `top`."""
    from actcli.inputs.columns import left_out, table_document
    from actcli.inputs.tally import Chunk, TableSource

    usable = _plain_columns(columns, file, reading)
    names, lists = list(usable), list(usable.values())
    notation, index = Notation(bits=reading.bits), _declared_index(top)
    cells = read_cells([cell for row in zip(*lists) for cell in row], notation)
    source = TableSource(
        file=file,
        names=names,
        first_row=[label_of(column[0]) for column in lists],
        chunks=[Chunk(cells, lambda row: f"{file}, row {row + 1}")],
        texts=lambda i: list(map(label_of, lists[i])),
        notation=notation,
        index_levels=len(index) if names[: len(index)] == index else 0,
    )
    document, notes = table_document(source, reading), []
    if _is_two_way(top):
        notes.append(f"{file}: the outer keys were taken as columns, and the inner ones as rows.")
    if unusable := [excerpt(name) for name in columns if name not in usable]:
        notes.append(f"{file}: {left_out(unusable, 'no column')}")
    return document._replace(notes=[*notes, *document.notes])


def _plain_columns(columns: Columns, file: str, reading: Reading) -> dict[str, list]:
    """Those that are lists of cells, which must be equally long and include any x or y."""
    usable = {name: column for name, column in columns.items() if is_flat(column)}
    needed = (*_NAMES[1:], (reading.x_column or "x").lower())
    for name in columns:
        if name not in usable and (not usable or name.lower() in needed):
            raise Error(
                f"{file}: {excerpt(name)} is no plain column of numbers.",
                "Write a data block, with 'data:' and under it '- x: [1, 2, 3]'.",
            )
    for (first, above), (name, column) in pairwise(usable.items()):
        if len(column) != len(above):
            raise Error(
                f"{file}: {excerpt(first)} has {len(above)} values and {excerpt(name)} has {len(column)}.",
                "Make them equal.",
            )
    return usable or {"": [None]}
