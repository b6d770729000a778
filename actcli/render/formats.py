"""The file formats, by extension, and what writes each."""

import io
import os
from collections.abc import Mapping, Sequence
from typing import IO, TYPE_CHECKING

from actcli.errors import Error
from actcli.flags import as_flag
from actcli.render.selection import Selection, changed, with_columns
from actcli.results.tables import Block, Brief, Table
from actcli.wording import Text, option, spelt

if TYPE_CHECKING:
    from actcli.figure import Figure

TABLES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".parquet": "parquet",
    ".txt": "text",  # a report, or else TSV, which keeps every digit and can be read again
    ".tex": "tex",
}
VALUES = {".npy": "npy", ".yaml": "plotly", ".yml": "plotly"}  # for the values of `eval` alone
FIGURES = {".png": "png", ".svg": "svg", ".pdf": "pdf", ".html": "html"}
CODE = "code"  # a file whose text the result itself supplies
_SEPARATORS = {"csv": ",", "tsv": "\t", "text": "\t"}
_WORTH_POLARS = 400_000  # with fewer cells, importing it takes longer than it saves


def code_files(*extensions: str) -> dict[str, str]:
    return dict.fromkeys(extensions, CODE)


def extension_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def format_of(path: str, formats: Mapping[str, str]) -> str:
    if extension_of(path) not in formats:
        raise Error(f"{path}: the extension picks the format.", f"Use one of {', '.join(formats)}.")
    return formats[extension_of(path)]


def _with_flags(table: Table) -> Table:
    """A written reason names options as the command line does, as a written report does."""
    if "reason" not in table.columns:
        return table
    place = table.columns.index("reason")

    def respelt(block: Block) -> Block:
        reasons = block[place]
        if isinstance(reasons, list):
            reasons = [spelt(text, as_flag) if isinstance(text, Text) else text for text in reasons]
        return [*block[:place], reasons, *block[place + 1 :]]

    return changed(table, table.columns, respelt)


def _is_large(table: Table) -> bool:
    return table.rows * len(table.columns) > _WORTH_POLARS and table.rows > 50 * len(table.blocks)


def write_table(table: Table, kind: str, out: IO[bytes], selection: Selection) -> None:
    """`kind` is one of TABLES, or "table" for aligned columns."""
    from actcli.render import tables

    table = selection.of(_with_flags(table))
    if kind == "table":
        tables.write_aligned(table, out, max(selection.digits or 0, 12))
    elif kind == "parquet" or _is_large(table):
        _write_with_polars(table, kind, out)
    elif kind == "json":
        tables.write_json(table, out)
    else:
        tables.write_separated(table, out, _SEPARATORS[kind])


def _write_with_polars(table: Table, kind: str, out: IO[bytes]) -> None:
    from actcli.render import polars_tables

    if kind == "parquet":
        polars_tables.write_parquet(table, out)
    elif kind == "json":
        polars_tables.write_json(table, out)
    else:
        polars_tables.write_separated(table, out, _SEPARATORS[kind])


def write_overview(table: Table, brief: Brief, out: IO[bytes], selection: Selection) -> list[str]:
    """For a terminal: the headline, and what fits of the table. Returns notes on what does not."""
    from actcli.render.overview import terminal_overview
    from actcli.render.tables import write_aligned

    if selection.columns:  # which are all shown, however wide
        write_table(table, "table", out, selection._replace(digits=selection.digits or brief.digits))
        return []
    overview = terminal_overview(_with_flags(table), brief, selection.digits, brief.most_rows)
    out.write(overview.heading.encode())
    write_aligned(overview.table, out, max(selection.digits or 0, 12))
    return overview.notes(f"Use {option('format', 'table')} or {option('columns')}.")


def write_for_paper(
    table: Table, brief: Brief, out: IO[bytes], selection: Selection, math_labels: Sequence[str]
) -> list[str]:
    """The columns that were asked for, or else those that matter. Returns a note on any others."""
    from actcli.render.maths import marker
    from actcli.render.overview import digit_choices, key_columns, lacking
    from actcli.render.tex import write_tex

    table = _with_flags(table)
    shown = (
        Selection(selection.columns).of(table)
        if selection.columns
        else with_columns(table, key_columns(table, brief))
    )
    write_tex(shown, out, digit_choices(brief, selection.digits), marker(math_labels))
    lacks = "" if selection.columns else lacking(table, shown.columns, table.rows)
    return [f"Not written: {lacks}. Pick with {option('columns')}."] if lacks else []


def figure_file(figure: "Figure", kind: str) -> tuple[bytes, list[str]]:
    """The content of a file in one of FIGURES, and notes."""
    drawn = io.BytesIO()  # the libraries do not all survive a full disk
    if kind == "html":
        from actcli.render import page

        notes = page.draw(figure, drawn)
    else:
        from actcli.render import paper

        notes = paper.draw(figure, drawn, kind)
    return drawn.getvalue(), notes
