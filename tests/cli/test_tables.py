"""What a terminal shows of a table, and --columns and --digits."""

import sys

import numpy as np
import pytest

from actcli.data import GAP, is_gap
from actcli.render.selection import rounded
from tests.conftest import ROOT, write

LONG = "x*sigmoid(beta*x)+0.000001*tanh(x)*exp(-x*x)+0.000002*tanh(2*x)*exp(-x*x)+0.000003*tanh(3*x)"


@pytest.fixture
def terminal(run, monkeypatch):
    def terminal(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("NO_COLOR", "1")
            patch.setenv("COLUMNS", "200")
            patch.setattr(sys.stdout, "isatty", lambda: True)
            patch.setattr(sys.stderr, "isatty", lambda: True)
            return run(*arguments)

    return terminal


@pytest.fixture
def layers():
    inputs = np.random.default_rng(0).normal(size=(8, 50))
    inputs[:, 47] = -1
    names = [f"model.language_model.decoder.layers.{n}.feed_forward.intermediate_act_fn" for n in (2, 10)]
    np.savez("layers.npz", **dict.fromkeys(names, inputs))
    return "layers.npz"


@pytest.mark.parametrize(
    "arguments",
    [
        ["eval", LONG, "--set", "beta=1,2,3,4,5,6", "-dd"],
        ["eval", "gelu", "silu", "mish", "tanh", "-d", "--range", -40, 0, "--points", 3000],
        ["eval", "relu", "gelu", "layers.npz"],
        ["eval", LONG, "--set", "beta=1,2", "layers.npz", "--summary"],
        ["eval", "gelu", "layers.npz", "--per-unit"],
        ["eval", LONG, "--set", "beta=1,2", "layers.npz", "--per-layer"],
        ["describe"],
        ["describe", "gelu_tanh", "xielu"],
        ["check-monotonic", LONG, "--set", "beta=1", "--range", -3, 3],
        ["compare", "hardswish", "relu", "--against", "silu", "--dtype", "float16"],
        ["sensitivity", ROOT / "sample_configs/network_near_one.yaml", "--per-unit"],
        ["plot", LONG + "+0.000004*tanh(4*x)", "--set", "beta=1,2", "--title", "a title " * 20],
        ["eval", "gelu", "--x", 1, "--columns", "nothing " * 20],
    ],
    ids=lambda arguments: " ".join(map(str, arguments))[:30],
)
def test_every_answer_fits_100_columns(terminal, layers, arguments):
    _, out, err = terminal(*arguments)
    assert 0 < max(map(len, (out + err).splitlines())) <= 100


def test_a_wide_table_says_what_it_lacks_and_keeps_its_inputs_apart(terminal):
    arguments = ("eval", "gelu", "silu", "mish", "tanh", "-dd", "--x", "1.00000001,1.00000002")
    _, out, err = terminal(*arguments)
    assert [line.split()[:2] for line in out.splitlines()[1:]] == [
        ["1.00000001", "0.8413"],
        ["1.00000002", "0.8413"],
    ]
    assert "more columns" in err and "--format table" in err and "--columns" in err
    whole = terminal(*arguments, "--format", "table")
    assert len(whole.out.split()) == 3 * 13 and "0.841344756902" in whole.out and not whole.err


def test_a_summary_leads_with_its_dead_units(terminal, layers):
    _, out, err = terminal("eval", "relu", layers, "--trace", "*.2.*", "--per-unit")
    headline, header, first, *others = out.splitlines()
    assert "of 50 units dead" in headline and "units dead" not in err
    assert dict(zip(header.split(), first.split()))["dead"] == "true" and len(others) == 19
    assert "30 more rows" in err


def test_long_names_lose_what_they_share(terminal, layers):
    _, out, err = terminal("eval", "relu", layers, "--per-layer")
    assert [line.split()[0] for line in out.splitlines()[-2:]] == ["2", "10"]
    assert "model.language_model.decoder.layers.*.feed_forward" in err


def test_measuring_a_long_table_counts_nothing_twice(terminal):
    assert "NaN for 1,500 inputs" in terminal("eval", "sqrt", "--range", -1500, 1500, "--points", 3001).err


def test_columns_come_in_the_order_given_and_may_hold_commas(run):
    arguments = ("eval", "max(x,0)", "abs", "--x", "-2", "--columns")
    assert run(*arguments, "abs,max(x,0), x").out == 'abs,"max(x,0)",x\n2.0,0.0,-2.0\n'
    assert run(*arguments, "abs", "--columns", "x", "--format", "json").json() == [{"abs": 2, "x": -2}]
    assert run(*arguments, "relu").is_refusal("no column 'relu'", "x, max(x,0), abs")
    assert run(*arguments, "abs", "--format", "plotly").is_refusal("--columns is for a table")


def test_a_column_of_one_text_keeps_its_rows(run):
    path = write("a.yaml", "data: [{name: a, x: [1, 2]}, {name: b, x: [3]}]")
    assert run("eval", "relu", path, "--columns", "trace").out == "trace\na\na\nb\n"


def test_columns_turn_a_report_into_a_table(run):
    arguments = ("check-monotonic", "silu", "--digits", 3)
    shown = run(*arguments, "--columns", "verdict,turning_points")
    assert (shown.status, shown.out.split()) == (1, ["verdict", "turning_points", "non-monotonic", "[-1.28]"])
    assert "--digits has no effect" in run(*arguments).err


def test_digits_round_numbers_but_not_counts(run):
    (row,) = run("eval", "exp", "--range", 0, 1, "--points", 12345, "--summary", "--digits", 2).rows
    assert (row["n"], row["max"], row["mean"]) == ("12345", "2.7", "1.7")
    assert (
        run("eval", "exp", "--x", 1, "--digits", 15, "--format", "table").out.split()[-1]
        == "2.71828182845905"
    )
    assert run("eval", "exp", "--digits", 0).is_refusal("--digits", "1 to 17")


@pytest.mark.parametrize("digits", [1, 2, 4, 12, 15, 16, 17])
def test_an_array_is_rounded_as_python_prints_it(digits):
    random = np.random.default_rng(digits)
    spread = random.normal(size=3000) * 10.0 ** random.integers(-30, 30, 3000)
    beside_powers = np.nextafter(10.0 ** np.arange(-25, 25), 0)
    values = np.concatenate([spread, np.arange(2000) / 1000, beside_powers, [5e-324, 1e308, np.inf]])
    assert rounded(values, digits).tolist() == [float(f"{value:.{digits}g}") for value in values]
    assert is_gap(rounded(np.array([GAP, np.nan]), digits)).tolist() == [True, False]


def test_describe_says_where_pytorchs_gain_differs(run):
    assert "1.66667: calculate_gain('tanh') differs" in run("describe", "tanh").out
    assert "calculate_gain" not in run("describe", "relu").out
