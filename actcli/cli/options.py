"""The options that commands share, each defined once, and turned into the library's keywords."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import click

from actcli.api.options import BUDGET, SATURATION
from actcli.cli.command import Option
from actcli.errors import Error, excerpt

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

DTYPES = ("float64", "float32", "float16", "bfloat16", "float8_e4m3fn", "float8_e5m2")
FORMAT_NAME = click.Choice(DTYPES, case_sensitive=False)

main = partial(click.option, cls=Option)
more = partial(main, section="More options")
_reading = partial(main, section="Reading files")
_precision = partial(main, section="Precision")
_view = partial(main, section="Figure")


def complete_functions(ctx: click.Context, param: click.Parameter, incomplete: str) -> "list[CompletionItem]":
    from click.shell_completion import CompletionItem

    from actcli.frontends.formula.catalogue import NAMES

    names = [CompletionItem(name) for name in sorted(NAMES) if name.startswith(incomplete.lower())]
    return names or [CompletionItem(incomplete, type="file")]


def _together(*decorators: Callable) -> Callable:
    def apply(command: Callable) -> Callable:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _split(text: str) -> list[str]:
    return [item for item in re.split(r"[,\s]+", text.strip().strip("[]")) if item]


def _unshielded(ctx: click.Context, param: click.Parameter, arguments: Sequence[str]) -> list[str]:
    """Without the space that kept a formula such as -x from being taken for an option."""
    return [argument[1:] if argument.startswith(" -") else argument for argument in arguments]


def _sweep(ctx: click.Context, param: click.Parameter, settings: Sequence[str]) -> dict[str, list[str]]:
    sweep: dict[str, list[str]] = {}
    for setting in settings:
        name, _, values = (part.strip() for part in setting.partition("="))
        if not name.isidentifier() or not _split(values) or "=" in values:
            raise Error(
                f"--set {excerpt(setting)} is no setting.",
                "Write NAME=V or NAME=V1,V2, with a --set for each name.",
            )
        sweep.setdefault(name, []).extend(value.strip() for value in values.split(",") if value.strip())
    return sweep


def listed(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> list[str] | None:
    """The items of every list that was given, as typed."""
    if not texts:
        return None
    return [item for text in texts for item in _split(text)] or [""]  # so that an empty list is refused


def _numbers(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> list[float] | None:
    if not texts:
        return None
    from actcli.inputs.numbers import number

    values = []
    for item in listed(ctx, param, texts) or ():
        if (value := number(item)) is None:
            raise Error(f"{param.opts[0]}: {excerpt(item)} is not a number.", "Write numbers such as -1,0,1.")
        values.append(value)
    return values


def subjects(metavar: str = "[FUNCTION|FILE]...") -> Callable:
    return click.argument(
        "subjects", nargs=-1, metavar=metavar, callback=_unshielded, shell_complete=complete_functions
    )


settings = main(
    "--set",
    multiple=True,
    callback=_sweep,
    metavar="NAME=V[,V...]",
    help="A parameter's value, or several to sweep.",
)
single_settings = main("--set", multiple=True, callback=_sweep, metavar="NAME=V", help="A parameter's value.")
reading = _together(
    _reading("--trace", multiple=True, metavar="PATTERN", help="Use only these traces. Repeatable."),
    _reading("--x-column", metavar="NAME", help="The column or array that is the input.  [default: x]"),
    _reading("--header/--no-header", default=None, help="Whether a table's first row holds names."),
    _reading(
        "--bits",
        type=FORMAT_NAME,
        metavar="NAME",
        help="Read 0x cells and unsigned integers as bit patterns of this format.",
    ),
)
inputs = _together(
    main(
        "--x",
        multiple=True,
        callback=_numbers,
        metavar="V,V,...",
        help="The inputs; inf and nan are allowed.",
    ),
    main("--range", nargs=2, metavar="LO HI", help="The interval of inputs."),
    settings,
    reading,
)
points = more("--points", type=int, metavar="N", help="Evenly spaced inputs, ends included.")
derivative = main("-d", "--derivative", count=True, help="The first derivative; -dd for the second.")
precision = _together(
    _precision(
        "--dtype", type=FORMAT_NAME, metavar="NAME", help=f"Round every step to one of {', '.join(DTYPES)}."
    ),
    _precision(
        "--inner-dtype",
        type=FORMAT_NAME,
        metavar="NAME",
        help="Round the steps to this, and only the input and the result to --dtype.",
    ),
    _precision("--exact", is_flag=True, help="Round once, correctly, to float64 or to --dtype."),
)
saturation = more(
    "--saturation",
    type=float,
    default=SATURATION,
    metavar="S",
    show_default=True,
    help="An input is saturated where |slope| is below this.",
)
budget = more(
    "--budget",
    type=float,
    default=BUDGET,
    metavar="N",
    show_default=True,
    help="Work allowed for each proof, in units of about a second.",
)
view = _together(
    _view("--title", help="The figure's title."),
    _view("--xlabel", metavar="TEXT", help="The name of the x axis."),
    _view("--ylabel", metavar="TEXT", help="The name of the y axis."),
    _view("--size", nargs=2, type=float, metavar="W H", help="The figure's size in inches."),
    _view("--dpi", type=int, metavar="N", help="Pixels per inch.  [default: 200]"),
    _view("--ylim", nargs=2, type=float, metavar="LO HI", help="The ends of the y axis."),
    _view("--logx", "--log-x", "logx", is_flag=True, help="A logarithmic x axis."),
    _view("--logy", "--log-y", "logy", is_flag=True, help="A logarithmic y axis."),
)


def output(extensions: str) -> Callable:
    return main(
        "-o", "--output", "path", type=click.Path(), metavar="FILE", help=f"Write to a file: {extensions}."
    )


def _for_output(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """`Output` reads these options from the context, so that no command need pass them on."""
    ctx.meta[f"actcli.{param.name}"] = None if value == () else value


def output_format(*others: str, default: str = "a short answer on a terminal, CSV in a pipe") -> Callable:
    """--format, which the command gets as `chosen_format`; and --columns and --digits."""
    choices = click.Choice(("table", "csv", "json", *others), case_sensitive=False)
    for_output = partial(more, expose_value=False, callback=_for_output)
    return _together(
        more("--format", "chosen_format", type=choices, help=f"By default, {default}."),
        for_output("--columns", multiple=True, metavar="A,B,...", help="Only these columns, in this order."),
        for_output("--digits", type=int, metavar="N", help="Round a table to N significant digits."),
    )
