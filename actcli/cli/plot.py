import os
from typing import Unpack

import click

from actcli.api.options import AnyOptions
from actcli.cli import options
from actcli.cli.command import Command


@click.command(
    cls=Command,
    short_help="Figures, in a file or the terminal.",
    epilog="""
    actcli plot relu gelu silu mish -d -o figure.pdf
    actcli plot 'relu(x+b)' --set b=-1,0,1
    actcli plot notes.md abs -o notes.png
    actcli plot softmax --x 2,1,0.1 --set temperature=0.5,1,2 -o softmax.svg
    actcli plot gelu pre.safetensors -o inputs.html
    actcli plot --grid -o gallery.pdf
    """,
)
@options.subjects()
@options.inputs
@options.points
@options.derivative
@options.precision
@options.main("--grid", is_flag=True, help="A panel for each function; with none, the whole catalogue.")
@options.saturation
@options.view
@options.output(".png, .svg, .pdf or .html")
def plot(
    subjects: list[str], grid: bool, saturation: float, path: str | None, **shared: Unpack[AnyOptions]
) -> None:
    """Figures of functions and data, in a file or in the terminal."""
    from actcli.api.plot import sketch
    from actcli.cli.messages import tell
    from actcli.cli.output import FIGURES, Output, is_terminal

    output = Output(path, None, FIGURES, subjects)
    found = sketch(*subjects, grid=grid, saturation=saturation, **shared)
    with output.delivering(found):
        if found.drawing and not output.figure_kind:
            from shutil import get_terminal_size

            from actcli.render import terminal

            coloured = is_terminal() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
            with output.stream() as out:
                out.write(
                    terminal.draw(found.marked_drawing(), get_terminal_size().columns, coloured).encode()
                )
            for note in terminal.notes(found.drawing):
                tell(note)
            tell("For a figure in a file, add -o figure.png (or .svg, .pdf, .html).")
