"""Where results go: standard output, or a file in the format of its extension."""

import errno
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import click

from actcli.api.results import Answer, read_selection
from actcli.cli.messages import tell
from actcli.cli.progress import hide_progress
from actcli.destination import check_destination, whole_or_nothing
from actcli.errors import Error
from actcli.flags import as_flag
from actcli.render.formats import CODE, FIGURES, TABLES, VALUES, code_files, extension_of, format_of
from actcli.render.text import fitted
from actcli.wording import spelt

__all__ = ["FIGURES", "TABLES", "VALUES", "Output", "code_files", "is_terminal"]


def is_terminal() -> bool:
    return sys.stdout is not None and sys.stdout.isatty()


class Output:
    """A command's -o, --format, --columns and --digits.

    Make it before the work starts, so that no long computation ends in an error about the destination.
    A figure or a code file is written beside the answer, which still goes to standard output.

    Args:
        path: the value of -o.
        chosen: the value of --format.
        formats: what the command can write, by extension, such as `TABLES | FIGURES | code_files(".c")`.
        inputs: the arguments, since a file among them must not be replaced.
        report: whether "--format table" means the report, and a pipe never gets CSV by default.
    """

    def __init__(
        self,
        path: str | None,
        chosen: str | None,
        formats: dict[str, str],
        inputs: Sequence[str],
        report: bool = False,
    ) -> None:
        given = click.get_current_context().meta
        self.selection = read_selection(given.get("actcli.columns"), given.get("actcli.digits"))
        self.path = None if path == "-" else path
        self.chosen, self.prefers_report = chosen, report
        self.file_kind = None
        if self.path is not None:
            check_destination(self.path, inputs)
            self.file_kind = _file_kind(self.path, chosen, formats)
        self.figure_kind = self.file_kind if self.file_kind in FIGURES.values() else None
        self.product_kind = CODE if self.file_kind == CODE else self.figure_kind

    def write(self, found: Answer) -> None:
        kind = self._kind(found)
        said = found.as_brief().headline if kind == "overview" and not self.selection.columns else ()
        with self.delivering(found, said) as notes, self.stream() as out:
            if kind == "report":
                report = spelt(found.report, as_flag)
                is_on_screen = is_terminal() and (self.product_kind or not self.path)
                out.write((fitted(report) if is_on_screen else report).encode())
                if self.selection.digits:
                    notes.append("--digits has no effect on a report. Add --format table, or --columns.")
            else:
                notes += found.write(kind, out, self.selection)

    def _kind(self, found: Answer) -> str:
        """A format, or "report", or "overview"."""
        if self.file_kind and not self.product_kind and not self.chosen:
            is_read_by_eye = self.file_kind == "text" and self.prefers_report and not found.report
            return "table" if is_read_by_eye else self.file_kind
        if self.shows_report(found):
            return "report"
        if self.chosen:
            return self.chosen
        if is_terminal():
            return "overview"
        return "table" if self.prefers_report else "csv"

    def shows_report(self, found: Answer) -> bool:
        if not found.report or self.selection.columns:
            return False
        if self.chosen:
            return self.chosen == "table" and self.prefers_report and not self.selection.digits
        return is_terminal() or not found.piped_as_rows

    @contextmanager
    def delivering(self, found: Answer, said: Sequence[str] = ()) -> Iterator[list[str]]:
        """A figure or code comes before whatever the block writes. Notes, which it may add to, come after.

        Those that the block has `said` itself are left out.
        """
        notes = []
        if self.path is not None:
            check_destination(self.path, found.sources)  # a file may have named others
            if self.product_kind:
                notes += found.write_product(self.path, self.product_kind)
        yield notes
        for note in (*found.notes, *notes):
            if note not in said:
                tell(note)

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        if self.path is not None and not self.product_kind:
            with whole_or_nothing(self.path) as file:
                yield file
            return
        if sys.stdout is None:
            raise Error("standard output is closed.", "Open it, or write to a file with -o.")
        if is_terminal():
            hide_progress()
        try:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        except OSError as error:
            if error.errno == errno.EINVAL and sys.platform == "win32":  # its word for a closed pipe
                raise BrokenPipeError from None
            error.filename = error.filename or "standard output"
            raise


def _file_kind(path: str, chosen: str | None, formats: dict[str, str]) -> str:
    if chosen and extension_of(path) not in formats | FIGURES | VALUES:
        return chosen  # as for /dev/stdout
    kind = format_of(path, formats)
    if chosen and kind not in (chosen, "text", CODE, *FIGURES.values()):
        raise Error(f"{path}: its extension does not fit --format {chosen}.", "Change or remove one.")
    return kind
