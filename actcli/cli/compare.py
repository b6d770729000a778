from typing import Unpack

import click

import actcli
from actcli.api.options import AnyOptions
from actcli.cli import options, running
from actcli.cli.command import Command, Status


@click.command(
    cls=Command,
    short_help="The error against a reference.",
    epilog="""
    actcli compare gelu_tanh quick_gelu --against gelu
    actcli compare 'x/(1+exp(-x))' --against silu --dtype float16 -o error.png
    actcli compare kernel.c:fast_tanh --against tanh --run --max-ulp 3
    actcli compare kernel.npz --against gelu --dtype float32 --max-ulp 2
    """,
)
@options.subjects()
@options.main(
    "--against",
    required=True,
    metavar="FUNCTION",
    shell_complete=options.complete_functions,
    help="The reference.",
)
@options.main("--tolerance", type=float, metavar="T", help="Exit with 1 if an absolute error is above this.")
@options.main(
    "--max-ulp",
    type=float,
    metavar="N",
    help="Exit with 1 if an error is above so many units in the last place.",
)
@running.run
@running.call
@options.inputs
@options.points
@options.derivative
@options.precision
@options.budget
@options.view
@options.output(".csv, .json, .txt, or a figure (.png, .svg, .pdf, .html)")
@options.output_format()
def compare(
    subjects: list[str],
    against: str,
    tolerance: float | None,
    max_ulp: float | None,
    budget: float,
    run: bool,
    call: str | None,
    path: str | None,
    chosen_format: str | None,
    **shared: Unpack[AnyOptions],
) -> Status:
    """The error of functions or measured traces against a reference.

    The largest errors of a function are proved, over the whole real line or over --range.
    With --dtype, every value of that format is tried, and errors are also given in units in the last place.

    With --tolerance or --max-ulp, the exit status is 1 if an error is above it, and 3 if none is but
    something was not covered.
    """
    from actcli.api.compare import check_limits
    from actcli.cli.messages import tell
    from actcli.cli.output import FIGURES, TABLES, Output, is_terminal

    output = Output(path, chosen_format, TABLES | FIGURES, subjects)
    check_limits(tolerance, max_ulp, has_dtype=run or bool(shared.get("dtype")))
    found = actcli.compare(
        *subjects,
        against=against,
        budget=budget,
        run=run,
        call=call,
        figure=bool(output.figure_kind),
        **shared,
    )
    output.write(found)
    shortfalls = [shortfall for record in found for shortfall in record.shortfalls(tolerance, max_ulp)]
    for shortfall in shortfalls:
        tell(shortfall.message)
    if is_terminal() and not shortfalls and (tolerance, max_ulp) != (None, None):
        tell("The gate passes.")
    if any(shortfall.is_failure for shortfall in shortfalls):
        return Status.FAILED
    return Status.UNDECIDED if shortfalls else Status.DONE
