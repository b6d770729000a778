"""The command group. A command's module is imported only if it is wanted."""

from collections import UserDict
from importlib import import_module
from typing import Any

import click

from actcli import __version__
from actcli.cli.command import Command, Status
from actcli.cli.progress import showing_progress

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
    """From a command's name to the command."""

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
