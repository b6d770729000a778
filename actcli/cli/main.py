"""The command group, and the mapping from every outcome to an exit status."""

import gc
import os
import re
import signal
import sys
from collections import UserDict
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

import click

from actcli import __version__
from actcli.cli.command import Command, Status
from actcli.cli.progress import showing_progress
from actcli.errors import Error
from actcli.flags import as_flag
from actcli.wording import spelt

# The commands in the order of the help, each with its module and function.
_GROUPS = {
    "Commands": {"eval": "evaluate", "plot": "plot", "check-monotonic": "check:check_monotonic"},
    "Designing and training": {
        "describe": "describe",
        "check-gradient": "gradient:check_gradient",
        "sensitivity": "sensitivity",
    },
    "Writing kernels": {"compare": "compare", "fit": "fit", "table": "table"},
}


class _Commands(UserDict):
    """From a command's name to its module, which is imported only if the command is wanted."""

    def __getitem__(self, name: str) -> click.Command:
        module, _, function = self.data[name].partition(":")
        return getattr(import_module(f"actcli.cli.{module}"), function or module)


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in _GROUPS.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].short_help or "") for name in names]
                )

    format_epilog = Command.format_epilog

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with showing_progress():
                return super().invoke(ctx)
        except BrokenPipeError:  # click would exit with 1, which means that a check failed
            return Status.PIPE_CLOSED


@click.group(
    cls=_Group,
    commands=_Commands({name: home for group in _GROUPS.values() for name, home in group.items()}),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""
    actcli eval relu gelu --x -1,0,1 -d
    actcli plot relu gelu silu mish -d -o figure.pdf
    actcli check-monotonic 'mish(x)+0.1*x'
    """,
)
@click.version_option(__version__, prog_name="actcli", message="%(prog)s %(version)s")
def cli() -> None:
    """Evaluate, plot and check neural-network activation functions."""


def main(arguments: Sequence[str] | None = None) -> int:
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


def _usage_message(error: click.UsageError) -> str:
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
