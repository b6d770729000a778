from collections.abc import Sequence
from typing import Any

import click

from actcli.cli import options
from actcli.cli.command import Command, Status
from actcli.errors import Error, excerpt


def _guesses(ctx: click.Context, param: click.Parameter, texts: Sequence[str]) -> dict[str, str]:
    pairs = [text.partition("=") for text in texts]
    for name, equals, _ in pairs:
        if not equals:
            raise Error(
                f"--start {excerpt(name)} is no guess.", "Write NAME=V, with a --start for each name."
            )
    return {name.strip(): value for name, _, value in pairs}


@click.command(
    cls=Command,
    short_help="The best constants for an approximation, as code.",
    epilog="""
    actcli fit tanh --degree 13/6 --error rel --dtype float32 -o my_tanh.c
    actcli fit gelu --form 'x*sigmoid(a*x)'
    actcli fit silu --segments 16 --range -8 8
    actcli fit sigmoid --tolerance 1e-4 -o error.png
    """,
)
@options.subjects("FUNCTION|FILE")
@options.main("--degree", metavar="P[/Q]", help="A polynomial, or a ratio of two. A symmetry is used.")
@options.main("--form", metavar="FUNCTION", help="Fit its parameters, but for those that --set fixes.")
@options.main("--segments", type=int, metavar="N", help="So many pieces, of degree 1 or of --degree.")
@options.main(
    "--tolerance",
    type=float,
    metavar="T",
    help="Exit with 1 if the error is above this. Alone, find the cheapest fit that meets it.",
)
@options.main(
    "--error",
    type=click.Choice(("abs", "rel"), case_sensitive=False),
    default="abs",
    show_default=True,
    help="Which error to make least.",
)
@options.main(
    "--dtype",
    type=options.FORMAT_NAME,
    metavar="NAME",
    help=f"The format of the constants and the steps: {', '.join(options.DTYPES)}.",
)
@options.main("--range", nargs=2, metavar="LO HI", help="The interval of inputs.  [default: the whole line]")
@options.single_settings
@options.more("--start", multiple=True, callback=_guesses, metavar="NAME=V", help="A first guess for --form.")
@options.budget
@options.view
@options.output("code (.c, .h, .py), .csv, .json, or a figure of the error (.png, .svg, .pdf, .html)")
@options.output_format(default="a report on a terminal, CSV in a pipe")
def fit(subjects: list[str], path: str | None, chosen_format: str | None, **keywords: Any) -> Status:
    """Fit an approximation whose largest error is least, and prove that error.

    Without --range it holds on the whole line: beyond a clamp, it follows the function's asymptotes.

    The exit status is 1 if --tolerance is not met, and 3 if an error is not proved.
    """
    from actcli.api import fit as api
    from actcli.cli.messages import tell
    from actcli.cli.output import FIGURES, TABLES, Output, code_files
    from actcli.render.kernels import renaming_notes

    output = Output(path, chosen_format, TABLES | FIGURES | code_files(*api.Fit.code_extensions), subjects)
    found = api.fit(*subjects, figure=bool(output.figure_kind), **keywords)
    output.write(found)
    for message in [*renaming_notes(path), *(shortfall.message for shortfall in found.shortfalls())]:
        tell(message)
    if any(shortfall.is_failure for shortfall in found.shortfalls()):
        return Status.FAILED
    return Status.UNDECIDED if found.shortfalls() else Status.DONE
