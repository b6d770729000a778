"""Results in a file, at a prompt and in a notebook."""

import pickle
import shlex
from pathlib import Path

import numpy as np
import pytest

import actcli
from actcli.results.tables import Table
from tests.conftest import write

QUESTIONS = {
    "eval gelu log --x -1,1": lambda: actcli.evaluate("gelu", "log", x=[-1, 1]),
    "eval gelu --summary": lambda: actcli.summarise("gelu"),
    "check-monotonic gelu relu": lambda: actcli.check_monotonic("gelu", "relu"),
    "compare hardswish --against silu": lambda: actcli.compare("hardswish", against="silu"),
    "describe relu": lambda: actcli.describe("relu"),
}


@pytest.mark.parametrize("command", QUESTIONS)
def test_save_writes_what_the_command_does(run, command):
    result = QUESTIONS[command]()
    extensions = ["csv", "tsv", "json", "txt", "tex"]
    extensions += ["npy", "yaml"] if "--x" in command else ["svg"] if command.startswith("compare") else []
    for extension in extensions:
        assert run(*shlex.split(command), "-o", f"command.{extension}").status != 2
        result.save(Path(f"saved.{extension}"))
        assert Path(f"saved.{extension}").read_bytes() == Path(f"command.{extension}").read_bytes(), extension


def test_save_takes_columns_and_digits():
    actcli.evaluate("exp", x=[1]).save("e.csv", columns=["exp"], digits=3)
    assert Path("e.csv").read_text() == "exp\n2.72\n"


def test_save_refuses_what_the_command_does():
    values = actcli.evaluate("relu", write("in.csv", "x\n1\n"))
    for path, words in [("in.csv", "one of the inputs"), ("a.xyz", "extension"), ("a.png", "no figure")]:
        with pytest.raises(actcli.Error, match=words):
            values.save(path)
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


def test_a_result_is_saved_as_it_was_found():
    data = {"x": np.array([0.0, 1, 2]), "y": np.array([0.0, 1, 4])}
    values, check = actcli.evaluate("relu", data), actcli.check_monotonic(data)
    data["y"][1] = 9
    values.save("a.csv", columns="y")
    assert Path("a.csv").read_text() == "y\n0.0\n1.0\n4.0\n"
    with pytest.raises(actcli.Error, match="figure=True"):
        check.save("a.png")


def test_printing_shows_the_notes_once():
    values = actcli.evaluate("log", x=[-1, 1])
    values.save("a.csv")
    for shown in (repr(values), str(values), str(pickle.loads(pickle.dumps(values)))):
        assert shown.splitlines()[1].split() == ["-1", "nan"] and shown.count("NaN for 1 input") == 1
    assert "title= has no effect" in str(actcli.check_monotonic("relu", title="a"))


def test_a_list_of_one_function_gives_a_sequence():
    checks = actcli.check_monotonic(["tanh"])
    assert len(checks) == 1 and checks[0].verdict == checks.verdict == "increasing"
    assert pickle.loads(pickle.dumps(checks))[0] == checks[0]


@pytest.fixture
def display(monkeypatch, tmp_path):
    """The output of a cell in a real IPython, by MIME type."""
    interactive = pytest.importorskip("IPython.core.interactiveshell")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    config = pytest.importorskip("traitlets.config").Config({"HistoryManager": {"enabled": False}})
    shell = interactive.InteractiveShell(config=config, user_ns={"actcli": actcli})

    def display(cell):
        outcome = shell.run_cell(f"shown = {cell}")
        outcome.raise_error()
        return shell.display_formatter.format(shell.user_ns["shown"])[0]

    yield display
    shell.cleanup()


def test_a_notebook_shows_reports_tables_and_figures(display, capsys):
    check = display("actcli.check_monotonic('gelu', figure=True)")
    assert check["text/plain"].startswith("gelu: non-monotonic") and "image/png" in check
    assert "gelu: non-monotonic" in check["text/html"] and "<img" in check["text/html"]
    several = display("actcli.describe('relu', 'tanh')")
    assert several["text/html"].count("lipschitz") == 2 and "image/png" not in several
    table = display("actcli.evaluate('<b>&=log(x)', x=[-1, 1])")["text/html"]
    assert "&lt;b&gt;&amp;</th>" in table and "<b>" not in table and "NaN for 1 input" in table
    assert "image/png" in display("actcli.plot('relu')")
    assert capsys.readouterr() == ("", "")


def test_a_long_table_is_cut_short_without_computing_it():
    computed = []

    def block():
        computed.append(1)
        return [np.arange(1000.0)]

    table = actcli.Columns(Table(["x"], [block] * 1000, 1_000_000))
    assert "999,980 more rows" in repr(table) and table._repr_html_().count("<td") == 20
    assert len(computed) == 1
