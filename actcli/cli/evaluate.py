import os
from typing import Any, Unpack

import click

import actcli
from actcli.api.options import SATURATION, GridAndViewOptions, GridOptions, RangeOptions, ignored, only_for
from actcli.cli import options, running
from actcli.cli.command import Command
from actcli.errors import Error


@click.command(
    "eval",
    cls=Command,
    short_help="Values, derivatives and summaries.",
    epilog="""
    actcli eval relu gelu --x -1,0,1 -d
    actcli eval 'swish=x*sigmoid(beta*x)' --set beta=1,4 --range -3 3 --points 13
    actcli eval 'where(x > 0, x, expm1(x))' 'clip(x, 0, 6)' 'max(x, 0.1*x)'
    actcli eval softmax --x 2,1,0.1 --set temperature=0.5,1,2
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
@options.more("--unit-axis", type=int, metavar="N", help="The axis of the units.  [default: from the shape]")
@options.more("--times", metavar="PATTERN", help="Multiply each output by the trace that pairs with its own.")
@options.more("--all-values", is_flag=True, help="Take every finite value of --dtype as the inputs.")
@options.saturation
@options.view
@options.output(".csv, .tsv, .json, .parquet, .npy, .yaml, .txt, .tex, or the figure of --per-layer")
@options.output_format("plotly")
def evaluate(
    subjects: list[str],
    y: list[str] | None,
    summary: bool,
    per_unit: bool,
    per_layer: bool,
    unit_axis: int | None,
    times: str | None,
    all_values: bool,
    run: bool,
    call: str | None,
    saturation: float,
    path: str | None,
    chosen_format: str | None,
    **shared: Unpack[GridAndViewOptions],
) -> None:
    """Values, derivatives and summaries, right to 12 digits.

    A FUNCTION is a name from 'actcli describe' or a formula in x. With no inputs, it is evaluated
    at 101 points from -5 to 5.
    """
    from actcli.cli.output import FIGURES, TABLES, Output

    if per_unit and per_layer:
        raise Error("--per-unit and --per-layer make different tables.", "Use one or the other.")
    if not per_layer and os.path.splitext(path or "")[1].lower() in FIGURES:
        raise Error(f"{path}: only --per-layer has a figure here.", "Add it, or use 'actcli plot'.")
    modes = {"summary": summary, "per_unit": per_unit, "per_layer": per_layer}
    of_summaries = {"unit_axis": unit_axis, "saturation": None if saturation == SATURATION else saturation}
    given = {**shared, **modes, **of_summaries, "times": times, "all_values": all_values}
    if y is None and not any(modes.values()):
        _list_values(subjects, given | {"run": run, "call": call}, path, chosen_format)
        return
    if run or call is not None:
        raise Error("--run gives values alone, with no summary or inverse.", "Remove one of them.")
    if chosen_format == "plotly":
        raise Error("--format plotly writes values, not a summary or inputs.", "Use csv, json or table.")
    output = Output(path, chosen_format, TABLES | FIGURES if per_layer else TABLES, subjects)
    if y is not None:
        output.write(actcli.invert(*subjects, y=y, **only_for("y", given, RangeOptions)))
        return
    found = actcli.summarise(
        *subjects,
        per="layer" if per_layer else "unit" if per_unit else None,
        unit_axis=unit_axis,
        times=times,
        saturation=saturation,
        all_values=all_values,
        figure=bool(output.figure_kind),
        **shared,
    )
    output.write(found)


def _list_values(
    subjects: list[str], given: dict[str, Any], path: str | None, chosen_format: str | None
) -> None:
    from actcli.cli.output import TABLES, VALUES, Output

    output = Output(path, chosen_format, TABLES | VALUES, subjects)
    used = {
        name: given[name] for name in (*GridOptions.__annotations__, "times", "all_values", "run", "call")
    }
    values = actcli.evaluate(*subjects, **used)
    notes = ignored(given, [name for name in given if name not in used], "the values are only listed")
    output.write(values.told(notes, values.sources))
