from typing import Unpack, get_args

import click

import actcli
from actcli.api.options import Expectation, InputAndViewOptions
from actcli.cli import options, running
from actcli.cli.command import Command, Status


@click.command(
    "check-monotonic",
    cls=Command,
    short_help="Prove or refute monotonicity.",
    epilog="""
    actcli check-monotonic relu sigmoid gelu
    actcli check-monotonic 'mish(x)+0.1*x' --range -3 inf -o dip.png
    actcli check-monotonic 'silu(x)+a*x' --solve a
    actcli check-monotonic 'x/(1+abs(x))' --dtype float16
    actcli check-monotonic measured.csv --tolerance 0.01
    """,
)
@options.subjects()
@options.main(
    "--expect",
    type=click.Choice(get_args(Expectation)),
    metavar="VERDICT",
    help="Fail unless the verdict is this or stronger: " + ", ".join(get_args(Expectation)) + ".",
)
@options.main(
    "--solve",
    metavar="NAME",
    help="Find the values of this parameter for which it never falls, or meets --expect.",
)
@running.run
@running.call
@options.inputs
@options.precision
@options.more(
    "--tolerance",
    type=float,
    default=0,
    metavar="T",
    help="How far samples may go back from their running extreme.",
)
@options.budget
@options.view
@options.output(".json, .csv, .txt, .tex, or a figure (.png, .svg, .pdf, .html)")
@options.output_format(default="a report")
def check_monotonic(
    subjects: list[str],
    expect: Expectation | None,
    solve: str | None,
    tolerance: float,
    budget: float,
    run: bool,
    call: str | None,
    path: str | None,
    chosen_format: str | None,
    **shared: Unpack[InputAndViewOptions],
) -> Status:
    """A proof that a function is monotonic, or a counterexample.

    Functions are decided over the whole real line, or over --range. Traces are judged by their samples.
    With --dtype, every value of that format is tried.

    The exit status is 0 if all are monotonic, 1 if one is not or is undefined, and 3 if one is undecided.
    """
    from actcli.cli.messages import tell
    from actcli.cli.output import FIGURES, TABLES, Output

    output = Output(path, chosen_format, TABLES if solve else TABLES | FIGURES, subjects, report=True)
    found = actcli.check_monotonic(
        *subjects,
        solve=solve,
        expect=expect,
        tolerance=tolerance,
        budget=budget,
        run=run,
        call=call,
        figure=bool(output.figure_kind),
        **shared,
    )
    output.write(found)
    failed = [check for check in found if check.is_decided and not check.meets()]
    for check in failed:
        if expect and isinstance(check, actcli.Check):
            tell(f"{check.function} is {check.verdict}, and {expect} was expected.")
    is_undecided = not all(check.is_decided for check in found)
    return Status.FAILED if failed else Status.UNDECIDED if is_undecided else Status.DONE
