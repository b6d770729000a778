"""The options that let a command execute the user's code."""

from actcli.cli import options

run = options.main("--run", is_flag=True, help="Compile or import the code that is named here, and call it.")
call = options.more(
    "--call", metavar="STATEMENT", help="With --run: C that fills float *y from const float *x, of length n."
)
