from typing import Any

import click

import actcli
from actcli.cli import options, running
from actcli.cli.command import Command, Status


@click.command(
    "check-gradient",
    cls=Command,
    short_help="Is a gradient the slope of its function?",
    epilog="""
    actcli check-gradient sigmoid --gradient 'y*(1-y)'
    actcli check-gradient 'x*sigmoid(a*x)' --wrt a --gradient 'x*y*sigmoid(-a*x)' --set a=1.5
    actcli check-gradient 'torch.where(x > 0, torch.sqrt(x), x)'
    actcli check-gradient layers.py:MySilu --run -o slopes.png
    """,
)
@options.subjects()
@options.main(
    "--gradient",
    metavar="FUNCTION",
    shell_complete=options.complete_functions,
    help="The slope as it was written, in x, the output y, or both.  [default: autograd's]",
)
@options.main(
    "--wrt", default="x", metavar="NAME", help="Check the gradient by this parameter, and not by x."
)
@options.more(
    "--argument",
    multiple=True,
    metavar="NAME=ROLE",
    help="What the gradient takes as NAME: the input, the output, or the upstream gradient.",
)
@running.run
@options.main("--range", nargs=2, metavar="LO HI", help="The interval of inputs.")
@options.settings
@options.more(
    "--tolerance",
    type=float,
    metavar="T",
    help="The largest error that is correct.  [default: a millionth of the slope's size]",
)
@options.more(
    "--dtype", type=options.FORMAT_NAME, metavar="NAME", help="The format to run code in.  [default: float32]"
)
@options.budget
@options.view
@options.output(".json, .csv, .txt, .tex, or a figure (.png, .svg, .pdf, .html)")
@options.output_format(default="a report")
def check_gradient(
    subjects: list[str], path: str | None, chosen_format: str | None, **keywords: Any
) -> Status:
    """Prove that a gradient is the slope of its function, or show where it is most wrong.

    With --gradient, the written slope is checked over the whole real line, or over --range. Without it,
    autograd's is: pasted code is followed as it is read, and with --run PyTorch runs it.

    The exit status is 0 if all are correct, 1 if one is wrong, and 3 if one is unknown.
    """
    from actcli.cli.output import FIGURES, TABLES, Output

    output = Output(path, chosen_format, TABLES | FIGURES, subjects, report=True)
    found = actcli.check_gradient(*subjects, figure=bool(output.figure_kind), **keywords)
    output.write(found)
    verdicts = {check.verdict for check in found}
    if "wrong" in verdicts:
        return Status.FAILED
    return Status.UNDECIDED if "unknown" in verdicts else Status.DONE
