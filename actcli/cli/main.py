"""The process: its start and end, and the mapping from every outcome to an exit status."""

import gc
import os
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from actcli.errors import Error
from actcli.flags import as_flag
from actcli.wording import spelt

if TYPE_CHECKING:
    import click


def main(arguments: Sequence[str] | None = None) -> int:
    import click  # only now that `run` has put off garbage collection

    from actcli.cli.command import Status
    from actcli.cli.group import cli

    details = ""
    try:
        return int(cli.main(arguments, "actcli", standalone_mode=False, windows_expand_args=False) or 0)
    except (click.Abort, KeyboardInterrupt):
        return Status.INTERRUPTED
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return Status.ERROR
    except click.UsageError as error:
        message = _usage_message(error)
    except Error as error:
        message, details = error.message, error.details
    except OSError as error:
        message = (
            f"{error.filename or 'a file'}: {error.strerror or error}. Check permissions and free space."
        )
    except MemoryError:
        message = "out of memory. Give a smaller input."
    except Exception as error:
        if os.environ.get("ACTCLI_DEBUG"):
            raise
        message = (
            f"actcli failed ({type(error).__name__}: {error}). Please report it; ACTCLI_DEBUG=1 shows where."
        )
    from actcli.cli.messages import tell

    with suppress(OSError):  # the status still says so
        tell(f"Error: {spelt(message, as_flag)}")
        for line in details.splitlines():
            tell(f"  {line.expandtabs()}")
    return Status.ERROR


def _usage_message(error: "click.UsageError") -> str:
    cause = re.sub(r"\n\t?", " ", error.format_message())  # click lists choices on lines of their own
    stop = "" if cause.endswith((".", "?", "?)")) else "."
    return f"{cause}{stop} See '{error.ctx.command_path if error.ctx else 'actcli'} --help'."


def run() -> NoReturn:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads slow the start; actcli has its own
    gc.set_threshold(200_000)  # imports and parsers make many objects and little garbage
    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(stop) != signal.SIG_IGN:  # as nohup leaves it
            signal.signal(stop, signal.default_int_handler)  # so that half-written files are removed
    if "--run" in sys.argv and hasattr(os, "fork"):
        from actcli.cli.child import in_child_process

        os._exit(in_child_process(_main_and_clean_up))
    os._exit(_main_and_clean_up())  # without waiting for worker threads, or for libraries to be torn down


def _main_and_clean_up() -> int:
    status = main()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    if stored := sys.modules.get("actcli.inputs.stored"):
        stored.remove_temporary_files()  # no finaliser runs after this
    return status
