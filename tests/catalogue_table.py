"""Rewrite the table of docs/catalogue.md from the rows: python -m tests.catalogue_table"""

from actcli.frontends.formula.catalogue import ROWS
from tests.conftest import ROOT

PAGE = ROOT / "docs" / "catalogue.md"
HEADER = "| function | formula | parameters | aliases | notes |\n| --- | --- | --- | --- | --- |\n"


def line(row):
    parameters = row.parameters + f"; needs {row.requires}" * bool(row.requires)
    note = row.note.replace("*", r"\*")
    return f"| {row.name} | `{row.formula}` | {parameters} | {row.aliases.replace(' ', ', ')} | {note} |\n"


def page():
    return PAGE.read_text(encoding="utf-8").partition(HEADER)[0] + HEADER + "".join(map(line, ROWS))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
