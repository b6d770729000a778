from typing import Any

import click

import actcli
from actcli.cli import options
from actcli.cli.command import Command


@click.command(
    cls=Command,
    short_help="An integer lookup table, with its error.",
    epilog="""
    actcli table gelu --dtype int8 --in-scale 0.05 --out-scale 0.03 --out-zero -120 -o gelu_table.h
    actcli table tanh --dtype int16 --in-scale '2**-12' --out-scale '2**-15' -o tanh.mem
    """,
)
@options.subjects("FUNCTION|FILE")
@options.main(
    "--dtype",
    required=True,
    type=click.Choice(("int8", "uint8", "int16"), case_sensitive=False),
    help="The type of the input and output codes.",
)
@options.main("--in-scale", required=True, metavar="S", help="An input code q stands for S*(q - Z).")
@options.main("--in-zero", type=int, default=0, metavar="Z", help="The input code of 0.  [default: 0]")
@options.main("--out-scale", required=True, metavar="S", help="The same for the outputs.")
@options.main("--out-zero", type=int, default=0, metavar="Z", help="The output code of 0.  [default: 0]")
@options.single_settings
@options.more(
    "--layout",
    type=click.Choice(("tosa", "tflite"), case_sensitive=False),
    default="tosa",
    show_default=True,
    help="An int8 table starts at q = -128 for TOSA, and at q = 0 for TFLite.",
)
@options.output(".h (C), .mem (hexadecimal), .csv, .json or another table")
@options.output_format(default="a report on a terminal, CSV in a pipe")
def table(subjects: list[str], path: str | None, chosen_format: str | None, **keywords: Any) -> None:
    """An int8, uint8 or int16 table that TOSA and TFLite look up as it is.

    It reports the worst error over every input code, how many outputs saturate, and whether it is monotonic.
    """
    from actcli.cli.messages import tell
    from actcli.cli.output import TABLES, Output, code_files
    from actcli.render.kernels import renaming_notes

    output = Output(path, chosen_format, TABLES | code_files(*actcli.LookupTable.code_extensions), subjects)
    found = actcli.table(*subjects, **keywords)
    output.write(found)
    report = [] if output.shows_report(found) else found.report.splitlines()  # the rows do not hold it
    for line in [*report, *renaming_notes(path)]:
        tell(line)
