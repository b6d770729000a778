import os
from typing import Any

import click

import actcli
from actcli.api.options import (
    SATURATION,
    GridOptions,
    RangeOptions,
    ignored,
    is_given,
    only_for,
)
from actcli.cli import options, running
from actcli.cli.command import Command
from actcli.errors import Error

_SUMMARIES = ("summary", "per_unit", "per_layer")
_OF_LISTINGS = ("jacobian", "run", "call")  # options that no summary takes


@click.command(
    "eval",
    cls=Command,
    short_help="Values, derivatives and summaries.",
    epilog="""
    actcli eval relu gelu --x -1,0,1 -d
    actcli eval 'swish=x*sigmoid(beta*x)' --set beta=1,4 --range -3 3 --points 13
    actcli eval 'where(x > 0, x, expm1(x))' 'clip(x, 0, 6)' 'max(x, 0.1*x)'
    actcli eval softmax --x 2,1,0.1 --set temperature=0.5,1,2
    actcli eval softmax --x 2,1,0.1 --jacobian
    actcli eval gelu --y -0.1
    actcli eval notes.md abs --summary -o summary.csv
    actcli eval relu gelu pre.safetensors --per-unit
    actcli eval relu pre.pt --per-layer -o layers.png
    actcli eval silu mlp.pt --trace '*gate_proj' --times '*up_proj' --per-layer
    actcli eval gelu --dtype bfloat16 --exact --all-values -o golden.csv
    """,
)
@options.subjects()
@options.inputs
@options.main(
    "--y",
    multiple=True,
    callback=options.listed,
    metavar="V,V,...",
    help="List every input with these outputs.",
)
@running.run
@running.call
@options.points
@options.derivative
@options.precision
@options.main("--summary", is_flag=True, help="Statistics for each trace and function.")
@options.main("--per-unit", is_flag=True, help="The summary for each unit of a matrix, with the dead ones.")
@options.main("--per-layer", is_flag=True, help="The summary with counts of dead units; it has a figure.")
@options.more("--jacobian", is_flag=True, help="The whole Jacobian of a vector function.")
@options.more("--unit-axis", type=int, metavar="N", help="The axis of the units.  [default: from the shape]")
@options.more("--times", metavar="PATTERN", help="Multiply each output by the trace that pairs with its own.")
@options.more("--all-values", is_flag=True, help="Take every finite value of --dtype as the inputs.")
@options.saturation
@options.view
@options.output(".csv, .tsv, .json, .parquet, .npy, .yaml, .txt, .tex, or the figure of --per-layer")
@options.output_format("plotly")
def evaluate(
    subjects: list[str], y: list[str] | None, path: str | None, chosen_format: str | None, **given: Any
) -> None:
    """Values, derivatives and summaries, right to 12 digits.

    A FUNCTION is a name from 'actcli describe' or a formula in x. With no inputs, it is evaluated
    at 101 points from -5 to 5.
    """
    from actcli.cli.output import FIGURES, TABLES, VALUES, Output

    if given["saturation"] == SATURATION:
        given["saturation"] = None  # so that it counts as not given
    if not given["per_layer"] and os.path.splitext(path or "")[1].lower() in FIGURES:
        raise Error(f"{path}: only --per-layer has a figure here.", "Add it, or use 'actcli plot'.")
    is_listing = y is None and not any(given[mode] for mode in _SUMMARIES)
    has_values = is_listing and not given["jacobian"]
    if chosen_format == "plotly" and not has_values:
        raise Error("--format plotly writes values, not a summary or inputs.", "Use csv, json or table.")
    others = VALUES if has_values else FIGURES if given["per_layer"] else {}
    output = Output(path, chosen_format, TABLES | others, subjects)
    if is_listing:
        output.write(_listed(subjects, given))
    elif y is not None:
        output.write(actcli.invert(*subjects, y=y, **only_for("y", given, RangeOptions)))
    else:
        output.write(_summarised(subjects, given, figure=bool(output.figure_kind)))


def _listed(subjects: list[str], given: dict[str, Any]) -> "actcli.Columns":
    used = (*GridOptions.__annotations__, "times", "all_values", *_OF_LISTINGS)
    values = actcli.evaluate(*subjects, **{name: given[name] for name in used})
    notes = ignored(given, [name for name in given if name not in used], "the values are only listed")
    return values.told(notes, values.sources)


def _summarised(subjects: list[str], given: dict[str, Any], figure: bool) -> "actcli.Columns":
    if given["per_unit"] and given["per_layer"]:
        raise Error("--per-unit and --per-layer make different tables.", "Use one or the other.")
    for name in _OF_LISTINGS:
        if is_given(given[name]):
            raise Error(f"--{name} does not go with a summary.", "Remove one of them.")
    keywords = {name: value for name, value in given.items() if name not in (*_SUMMARIES, *_OF_LISTINGS)}
    if keywords["saturation"] is None:
        del keywords["saturation"]
    per: Any = "layer" if given["per_layer"] else "unit" if given["per_unit"] else None
    return actcli.summarise(*subjects, per=per, figure=figure, **keywords)
