"""Lines for standard error."""

import sys

from actcli.cli.progress import hide_progress
from actcli.flags import as_flag
from actcli.render.text import fitted, printable
from actcli.wording import spelt


def tell(message: str) -> None:
    hide_progress()
    if sys.stderr is not None:  # print would fall back on standard output
        line = printable(spelt(message, as_flag))
        print(fitted(line) if sys.stderr.isatty() else line, file=sys.stderr, flush=True)
