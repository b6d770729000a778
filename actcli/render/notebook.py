"""An answer as HTML, for a notebook."""

import base64
import html
from collections.abc import Sequence
from functools import partial

from actcli.render.overview import MOST_COLUMNS, chosen_rows, key_columns, lacking
from actcli.render.selection import with_columns
from actcli.render.tables import cell_text, is_text, text_rows
from actcli.render.text import printable, printable_lines, short
from actcli.results.tables import Brief, Table

# Without these classes, a notebook would typeset whatever lies between two dollar signs in a name.
_PAGE = '<div class="tex2jax_ignore mathjax_ignore">\n{}\n</div>'


def page(parts: Sequence[str]) -> str:
    return _PAGE.format("\n".join(filter(None, parts)))


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(printable_lines(text))}</pre>' if text else ""


def remarks(lines: Sequence[str]) -> str:
    text = "<br>".join(html.escape(printable(line)) for line in lines)
    return f'<p style="opacity: 0.75">{text}</p>' if lines else ""


def image(png: bytes, width: int) -> str:
    return f'<img alt="figure" width="{width}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def html_table(table: Table, brief: Brief, most_rows: int) -> tuple[str, str]:
    """With the key columns first, since a notebook scrolls to the rest. Also returns what it lacks."""
    names = list(dict.fromkeys([*key_columns(table, brief), *table.columns]))[:MOST_COLUMNS]
    shown = with_columns(chosen_rows(table, brief, most_rows), names)
    cell, number = partial(cell_text, digits=brief.digits), partial(short, digits=brief.digits)
    sides, rows = ["right"] * len(names), []
    for compute in shown.blocks:
        block = compute()
        sides = ["left" if is_text(column) else "right" for column in block]
        rows += [_row("td", cells, sides) for cells in text_rows(block, cell, number)]
    header = _row("th", list(map(printable, names)), sides)
    body = "\n".join(rows)
    return f"<table>\n<thead>{header}</thead>\n<tbody>\n{body}\n</tbody>\n</table>", lacking(
        table, names, shown.rows
    )


def _row(tag: str, cells: Sequence[str], sides: Sequence[str]) -> str:
    tags = (
        f'<{tag} style="text-align: {side}">{html.escape(cell)}</{tag}>' for cell, side in zip(cells, sides)
    )
    return f"<tr>{''.join(tags)}</tr>"
