import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import click
import numpy as np
import polars as pl
import pytest
import yaml

from actcli import __version__
from actcli.cli.group import cli
from tests.conftest import COMMAND, spawn, write

ENDLESS = ["eval", "gelu", "--points", "1000000000"]


def test_grids_hold_the_decimals_that_were_meant(run):
    assert run("eval", "relu", "--range", -1, 1, "--points", 21).column("x") == [
        i / 10 for i in range(-10, 11)
    ]
    assert run("eval", "relu").column("x") == [i / 10 for i in range(-50, 51)]
    assert run("eval", "relu", "--range", "-1e308", "1e308", "--points", 3).column("x") == [-1e308, 0, 1e308]


def test_the_command_line_overrides_the_file(run):
    path = write(
        "a.yaml", "activations: [a*x, elu(x, 2)]\nset: {a: [1, 2]}\nrange: [0, 1]\npoints: 2\nderivative: 1"
    )
    assert run("eval", path).out.startswith('x,a*x[a=1],d_a*x[a=1],a*x[a=2],d_a*x[a=2],"elu(x, 2)"')
    assert (
        run("eval", path, "f=a+x", "--set", "a=3", "--range", 1, 2).out
        == "x,f,d_f\n1.0,4.0,1.0\n2.0,5.0,1.0\n"
    )


def test_formats(run):
    arguments = ("eval", "relu", "--x", "0.1234567890123456,inf,nan", "--format")
    assert run(*arguments, "json").json()[1:] == [{"x": "inf", "relu": "inf"}, {"x": "nan", "relu": "nan"}]
    assert run(*arguments, "table").out.split() == [
        "x",
        "relu",
        *["0.123456789012"] * 2,
        "inf",
        "inf",
        "nan",
        "nan",
    ]
    block = yaml.safe_load(run("eval", "relu", "--x", "-1,1e-7,inf", "--format", "plotly").out)
    assert block == {"data": [{"name": "relu", "x": [-1, 1e-7, np.inf], "y": [0, 1e-7, np.inf]}]}


@pytest.mark.parametrize("extension", ["csv", "json", "parquet"])
def test_large_tables_hold_the_same_numbers(run, extension):
    x = np.append(np.random.default_rng(0).normal(size=140_000) * 1e-5, [np.nan, -np.inf])
    np.savez("in.npz", **{"=a": x, 'b"': x[:2]})
    assert run("eval", "identity", "in.npz", "-o", f"out.{extension}").status == 0
    assert run("eval", f"out.{extension}", "--trace", "=a: identity", "-o", "back.npy").status == 0
    assert np.array_equal(np.load("back.npy"), np.stack([x, x], axis=1), equal_nan=True)
    if extension == "parquet":
        assert pl.read_parquet("out.parquet").columns == ["trace", "x", "identity"]
    else:
        assert "NaN" not in Path(f"out.{extension}").read_text()


def test_results_do_not_depend_on_the_threads(run, monkeypatch):
    np.save("in.npy", np.random.default_rng(0).normal(size=(3000, 500)))
    outputs = set()
    for threads in "13":
        monkeypatch.setenv("ACTCLI_THREADS", threads)
        outputs.add(run("eval", "silu", "in.npy", "--per-unit").out)
    assert len(outputs) == 1 and outputs.pop().count("\n") == 501


def test_names_stay_text(run):
    path = write(
        "a.yaml", 'data: [{name: "=SUM(A1)", x: [1], y: [1]}, {name: "a\\e[31m\\x9b", x: [1], y: [1]}]'
    )
    assert run("eval", path, "-x").out.startswith("trace,x,y,'-x\n'=SUM(A1),1.0,1.0,-1.0\n")
    for command in (
        ["eval"],
        ["eval", "--format", "table"],
        ["eval", "--format", "plotly"],
        ["check-monotonic"],
        ["plot"],
    ):
        shown = run(*command, path).out
        assert "31m" in shown and "\x1b" not in shown and "\x9b" not in shown


def test_an_input_is_never_replaced(run):
    os.symlink(write("a.csv", "x\n1\n"), "link.csv")
    assert run("eval", "relu", "a.csv", "-o", "link.csv").is_refusal("one of the inputs")
    assert Path("a.csv").read_text() == "x\n1\n"


@pytest.mark.parametrize(
    ("path", "words"), [("a.xyz", "extension"), ("no/a.csv", "folder"), ("a.png", "--per-layer")]
)
def test_bad_destinations(run, path, words):
    assert run("eval", "relu", "-o", path).is_refusal(words)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_the_old_file(stop):
    write("out.csv", "old")
    with subprocess.Popen([*COMMAND, *ENDLESS, "-o", "out.csv"], stderr=subprocess.DEVNULL) as process:
        while not any(path.stat().st_size for path in Path().glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(stop)
    assert (process.returncode, os.listdir(), Path("out.csv").read_text()) == (130, ["out.csv"], "old")


def test_a_closed_pipe_is_status_141():
    with subprocess.Popen([*COMMAND, *ENDLESS], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"x,gelu\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def on_terminal(*arguments, until=None, env=None):
    ours, theirs = pty.openpty()
    environment = (
        {key: value for key, value in os.environ.items() if key != "NO_COLOR"}
        | {"TERM": "xterm"}
        | (env or {})
    )
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        try:
            while (until is None or until not in shown) and (more := os.read(ours, 65536)):
                shown += more
        except OSError:  # how Linux ends a terminal
            pass
        process.terminate()
    os.close(ours)
    return shown


def test_a_terminal_gets_tables_colour_and_progress():
    assert on_terminal("eval", "relu", "--x", "1").split() == [b"x", b"relu", b"1", b"1"]
    assert b"\x1b[" in on_terminal("plot", "relu", "tanh")
    assert b"\x1b[" not in on_terminal("plot", "relu", "tanh", env={"NO_COLOR": "1"})
    assert b"working" in on_terminal(*ENDLESS, "--summary", until=b"working")


@pytest.mark.parametrize("name", cli.commands)
def test_help_has_examples(run, name):
    assert f"Examples:\n  actcli {name}" in run(name, "--help").out
    assert all(option.help for option in cli.commands[name].params if isinstance(option, click.Option))


def test_version_and_usage_errors(run):
    assert run("--version").out == f"actcli {__version__}\n"
    assert run("eval", "relu", "--pionts", 3).is_refusal("--points")
    assert run("eval").is_refusal("no function")
    assert run("eval", "relu", "--range", 1, 0).is_refusal("lower end first")
    assert run("eval", "relu", "--x", "1,b").is_refusal("'b'")


def test_help_and_completion_import_nothing_heavy():
    timing = {"PYTHONPROFILEIMPORTTIME": "1"}
    completion = {"_ACTCLI_COMPLETE": "bash_complete", "COMP_WORDS": "actcli eval sigm", "COMP_CWORD": "2"}
    helped, completed = spawn("eval", "--help", env=timing), spawn(env=timing | completion)
    assert completed.out == "plain,sigmoid\n"
    for outcome in (helped, completed):
        assert "click" in outcome.err and "numpy" not in outcome.err and "matplotlib" not in outcome.err


def shell(script):
    done = subprocess.run(["bash", "-c", script, "", *COMMAND], capture_output=True, text=True, timeout=60)
    return done.returncode, done.stderr


@pytest.mark.parametrize("target", ["/dev/stdout >>", "/dev/fd/3 3>>"])
def test_a_descriptor_is_appended_to(target):
    write("log", "before\n")
    assert shell(f'"$@" eval relu --x 1 --format csv -o {target} log') == (0, "")
    assert Path("log").read_text() == "before\nx,relu\n1.0,1.0\n"


def test_a_read_only_file_is_refused_and_a_replaced_one_keeps_what_it_had(run):
    os.chmod(write("out.csv", "old"), 0o444)
    assert run("eval", "relu", "-o", "out.csv").is_refusal("read-only")
    os.chmod("out.csv", 0o640)
    if os.geteuid() == 0:
        os.chown("out.csv", 1234, 1234)
    for links in (1, 2):
        before = os.stat("out.csv")
        assert run("eval", "relu", "--x", links, "-o", "out.csv").status == 0
        after = os.stat("out.csv")
        assert (after.st_mode, after.st_uid, after.st_nlink) == (before.st_mode, before.st_uid, 1)
        os.link("out.csv", f"link{links}.csv")
    assert Path("link1.csv").read_text() == "x,relu\n1.0,1.0\n"  # another name keeps the old file, whole


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('"$@" eval relu >&-', "standard output is closed"),
        ('"$@" eval relu - <&-', "standard input"),
        ('"$@" eval relu > /dev/full', "No space"),
        ('ln -s /dev/full a.pdf; "$@" plot relu -o a.pdf', "No space"),
        ('ln -s /dev/full a.parquet; "$@" eval relu --points 5000 -o a.parquet', "No space"),
        ('"$@" eval log --x -1 2> /dev/full', ""),
        ('"$@" eval nothing 2>&-', ""),
    ],
)
def test_closed_and_full_streams_give_a_clean_error(script, words):
    status, message = shell(script)
    assert status == 2 and words in message and "failed" not in message


def test_an_option_with_no_effect_is_refused_or_reported(run):
    path = write("a.csv", "x,y\n1,2\n2,3\n")
    assert run("compare", "relu", "--against", "gelu", "--against", "silu").is_refusal("twice")
    assert "--dtype has no effect" in run("check-monotonic", path, "--dtype", "float16").err
    assert "--x has no effect" in run("check-monotonic", path, "--x", "1,2").err
    assert "-d has no effect" in run("eval", path, "-d").err
    assert "--title has no effect" in run("check-monotonic", "relu", "--title", "a").err
    assert "--range takes their place" in run("eval", "relu", path, "--range", 0, 1).err
    assert run("eval", "relu", path).err == ""


def test_a_file_that_hides_a_function_is_named(run):
    write("log", "x\n1\n")
    assert "'log' was taken as the file" in run("eval", "relu", "log", "--x", "1,2").err


def test_the_choices_of_a_missing_option_are_on_one_line(run):
    assert "Choose from: int8, uint8, int16. See" in run("table", "gelu").err
