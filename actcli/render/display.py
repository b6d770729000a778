"""An answer as Python shows it: printed, or in a notebook. Its notes come with it."""

import io
from typing import Protocol

from actcli.render import notebook
from actcli.render.overview import Overview, terminal_overview
from actcli.render.tables import write_aligned
from actcli.render.text import printable
from actcli.results.tables import Brief, Table

_HOW_TO_SEE_ALL = "to_dict() and save() give all."
_SUMMARY_ROWS = 200  # a summary is read whole, so it is cut later than a list of values


class Shown(Protocol):
    @property
    def report(self) -> str: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    def as_table(self) -> Table: ...
    def as_brief(self) -> Brief: ...


def as_text(answer: Shown, most_rows: int | None) -> str:
    """Without `most_rows`, only a summary is cut down: a list of values keeps all that was asked for."""
    brief = answer.as_brief()
    if answer.report:
        return "\n".join([answer.report.strip("\n"), *map(printable, _notes(answer))])
    rows = brief.most_rows if most_rows is None else _most_rows(brief, most_rows)
    if most_rows is None and brief == Brief():
        overview = Overview(answer.as_table(), lacks="")
    else:
        overview = terminal_overview(answer.as_table(), brief, None, rows)
    write_aligned(overview.table, out := io.BytesIO())
    notes = map(printable, [*_notes(answer), *overview.notes(_HOW_TO_SEE_ALL)])
    return "\n".join([overview.heading + out.getvalue().decode().rstrip("\n"), *notes])


def as_html(answer: Shown, most_rows: int, picture: tuple[bytes, dict[str, int]] | None) -> str:
    """`picture` is its figure as a PNG, with the width to show it at."""
    brief, notes = answer.as_brief(), _notes(answer)
    if answer.report:
        parts = [notebook.preformatted(answer.report.strip("\n"))]
    else:
        table, lacks = notebook.html_table(answer.as_table(), brief, _most_rows(brief, most_rows))
        parts = [notebook.preformatted("\n".join(map(printable, brief.headline))), table]
        if lacks:
            notes.append(f"Not shown: {lacks}. {_HOW_TO_SEE_ALL}")
    parts.append(notebook.remarks(notes))
    if picture:
        parts.append(notebook.image(picture[0], picture[1]["width"]))
    return notebook.page(parts)


def _most_rows(brief: Brief, of_values: int) -> int:
    return brief.most_rows or (_SUMMARY_ROWS if brief.columns else of_values)


def _notes(answer: Shown) -> list[str]:
    said = () if answer.report else answer.as_brief().headline
    return [note for note in answer.notes if note not in said]
