"""What each column of a table is: x, y, labels or an id, with gaps, bit patterns and long integers."""

import datetime
import math

import numpy as np
import polars as pl
import pytest

from tests.conftest import write
from tests.inputs.samples import INPUTS, VEE, checks, verdicts


@pytest.mark.parametrize(
    ("name", "logits"),
    [
        ("digit-tokens.csv", [-14, -20, -21]),
        ("token-ids.csv", [-57, -58, -60]),
        ("digit-classes.json", [5, 1, 0.1]),
    ],
)
def test_softmax_runs_down_the_logits(run, name, logits):
    expected = [math.exp(logit) / sum(map(math.exp, logits)) for logit in logits]
    assert run("eval", "softmax", INPUTS / name).column("softmax") == pytest.approx(expected, rel=1e-12)


def test_columns_that_are_not_data_are_named(run):
    assert "'token_id'" in run("eval", INPUTS / "token-ids.csv").err
    assert run("eval", write("a.csv", "index,x,y\n0,-1,1\n1,0,0\n2,1,1\n")) == (0, VEE, "")
    outcome = run("eval", write("a.csv", "name,x,remark\na,1,fine\nb,2,odd\n"))
    assert outcome.out == "label,x\na,1.0\nb,2.0\n" and "'remark'" in outcome.err
    assert run("eval", write("a.csv", "x,id\n1,7\n2,9\n"), "--trace", "id").column("y") == [7, 9]


def test_numbers_do_not_vanish_among_words(run):
    assert run("eval", write("a.csv", "x,y\n1,oops\n3,abc\n4,5\n")).is_refusal("line 2", "oops")
    assert run("eval", write("a.csv", "x,a,b\n1,1,fail\n2,2,fail\n3,3,5\n")).is_refusal("line 2", "fail")
    assert "'b' was taken as labels" in run("eval", write("a.csv", "x,a,b\n1,1,u\n2,2,v\n3,3,5\n")).err


@pytest.mark.usefixtures("any_size")
def test_a_gap_belongs_to_its_cell(run):
    assert [(c["verdict"], c["gaps"]) for c in checks(run, INPUTS / "gap-and-nan.csv")] == [("undefined", 1)]
    found = [(check["verdict"], check["gaps"]) for check in checks(run, INPUTS / "dashes.csv")]
    assert found == [("non-monotonic", 0), ("decreasing", 3)]
    assert run("eval", "relu", write("a.csv", "x,y\n,1\nnan,\n")).out == "x,y,relu\n,1.0,\nnan,,nan\n"


def test_where_a_y_is_needed(run):
    assert verdicts(run, INPUTS / "curve-no-header.csv") == ["increasing"]
    assert "column 0 was taken as x" in run("check-monotonic", INPUTS / "curve-no-header.csv").err
    assert verdicts(run, INPUTS / "lookup.txt") == ["non-monotonic"]
    assert "by its index" in run("check-monotonic", INPUTS / "lookup.txt").err
    assert checks(run, write("a.csv", ",v\n-0.5,3\n2.5,1\n"))[0]["interval"] == [-0.5, 2.5]
    assert run("check-monotonic", write("a.csv", "a,b\n2,1\n1,2\n3,3\n")).is_refusal("no y")
    assert run("eval", INPUTS / "lookup.txt") == (0, "x\n0.0\n12.0\n60.0\n58.0\n200.0\n255.0\n", "")


@pytest.mark.usefixtures("any_size")
def test_bit_patterns(run):
    path = INPUTS / "bit-patterns.csv"
    assert run("eval", "tanh", path).is_refusal("line 2", "--bits")
    outcome = run("eval", path, "--x-column", "arg", "--trace", "result", "--bits", "float32")
    assert outcome.column("x") == [1, 2]
    assert outcome.column("y") == [float(np.float32(math.tanh(x))) for x in (1, 2)]
    assert run("eval", path, "--bits", "float16").is_refusal("too wide")
    assert run("eval", write("a.txt", "0x3f80\n0XC000\n"), "--bits", "bfloat16").column("x") == [1, -2]
    assert "--bits has no effect" in run("eval", write("a.csv", VEE), "--bits", "float16").err


@pytest.mark.usefixtures("any_size")
def test_integers_that_float64_would_make_equal(run):
    y = [2**53, 2**53 + 1, 2**53]
    pl.DataFrame({"x": [0, 1, 2], "y": y}).write_parquet("a.parquet")
    write("a.csv", "x,y\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(y)))
    write("a.json", f'{{"x": [0, 1, 2], "y": {y}}}')
    write("a.yaml", f"data: [{{y: {y}}}]")
    for name in ("a.parquet", "a.csv", "a.json", "a.yaml"):
        assert run("check-monotonic", name).is_refusal(str(2**53 + 1))
    outcome = run("check-monotonic", write("a.csv", f"x,y\n0,1\n1,{2**53 + 1}\n"))
    assert outcome.status == 0 and "rounded" in outcome.err


def test_parquet(run):
    table = pl.DataFrame({"x": [-1, 0, 1], "y": pl.Series([1, 0, 1], dtype=pl.Float32)})
    table.write_parquet("a.parquet")
    assert run("eval", "a.parquet") == (0, VEE, "")
    table.with_columns(took=datetime.timedelta(1), both=pl.concat_list("x", "y")).write_parquet("a.parquet")
    outcome = run("eval", "a.parquet")
    assert outcome.out == VEE and "'took', column 'both'" in outcome.err
    assert run("eval", "a.parquet", "--x-column", "both").is_refusal("'both'", "List")
    pl.DataFrame({"x": pl.Series([0x3C00, None], dtype=pl.UInt16), "y": [3, 4]}).write_parquet("a.parquet")
    assert run("eval", "a.parquet", "--bits", "float16").out == "x,y\n1.0,3.0\n,4.0\n"
    assert run("eval", write("a.parquet", b"PAR1 and no more")).is_refusal("truncated")


@pytest.mark.parametrize("between", [" ", ",", ", ", "; "])
def test_a_wrapped_lookup_table_gets_no_verdict(run, between):
    lines = [between.join(row.split()) for row in ("0 0 2 4", "6 9 8 12", "13 14 15 15")]
    path = write("a.txt", f"{between}\n".join(lines))
    assert run("check-monotonic", path).is_refusal("wrapped 4 values", "--x-column 0")
    assert run("eval", path).column("x") == [0, 0, 2, 4, 6, 9, 8, 12, 13, 14, 15, 15]


def test_curves_without_a_header_are_no_wrapped_list(run):
    assert verdicts(run, write("a.txt", "1 1 1\n2 2 2\n3 3 3\n")) == ["increasing"] * 2
    assert verdicts(run, write("a.txt", "-2 0 0\n-1 0 0\n1 1 1\n2 2 0\n")) == [
        "non-decreasing",
        "non-monotonic",
    ]


def test_a_lone_row_is_y_by_its_index(run):
    assert verdicts(run, write("a.txt", "0,0.3,0.2,0.5\n")) == ["non-monotonic"]


def test_a_table_on_its_side_is_refused(run):
    path = write("a.csv", "x,1,2,3\ny,4,6,5\n")
    assert run("check-monotonic", path).is_refusal("along the first row")
    assert run("eval", path, "--no-header").column("x") == [1, 2, 3, 4, 6, 5]


def test_a_shuffled_index_gives_two_orders(run):
    path = write("a.csv", "index,value\n0,1\n2,3\n1,5\n")
    assert run("check-monotonic", path).is_refusal("--x-column index")
    assert verdicts(run, path, "--x-column", "index") == ["non-monotonic"]


def test_a_gap_among_logits_is_refused(run):
    assert run("eval", "softmax", write("a.csv", "token,logit\na,1\nb,\nc,2\n")).is_refusal("row 2", "-inf")


def test_a_missing_factor_gives_a_gap(run):
    path = write("a.yaml", "data:\n- {name: gate, x: [1, 2]}\n- {name: up, x: [3, null]}\n")
    assert (
        run("eval", "relu", path, "--trace", "gate", "--times", "up").out
        == "x,times,relu\n1.0,3.0,3.0\n2.0,,\n"
    )
