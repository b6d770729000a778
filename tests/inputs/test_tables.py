"""One set of rules for a table in any format: indexes, counters, totals, and marks with two readings."""

import gzip
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import actcli
from actcli.data import is_gap
from tests.conftest import write
from tests.inputs.samples import INPUTS

MATRIX = [[0.5, -2.0, 1.5], [-0.3, -0.7, 2.5], [1.2, -1.1, 0.4], [3.5, 1.0, 2.0]]
VALUES = np.ravel(MATRIX).tolist()


def with_index(header, index):
    rows = (f"{first},{','.join(map(str, row))}\n" for first, row in zip(index, MATRIX))
    return header + "\n" + "".join(rows)


@pytest.mark.parametrize("name", ["two-level-index.csv", "row-counter.csv"])
def test_the_samples_with_an_index(run, name):
    outcome = run("eval", INPUTS / name)
    assert (outcome.column("x"), outcome.column("unit")) == (VALUES, [0, 1, 2] * 4)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize(
    ("header", "index"),
    [
        (",,a,b,c", ["0,5", "0,9", "3,5", "3,7"]),
        ("batch,position,0,1,2", ["4,5", "4,9", "3,5", "3,7"]),
        ("batch,position,a,b,c", ["0,0", "0,1", "1,0", "1,1"]),
        ("sample,a,b,c", [1, 2, 3, 4]),
        ("step,a,b,c", [100, 200, 300, 400]),
        ("layer,position,a,b,c", ["u,0", "u,1", "v,0", "v,1"]),
        ("sample,0,1,2", [10, 20, 5, 7]),
        (",Unnamed: 0.1,Unnamed: 0,a,b,c", ["0,3,3", "1,5,5", "2,6,6", "3,9,9"]),
        ("X,V1,V2,V3", [1, 2, 3, 4]),
        (",X.1,X,V1,V2,V3", ["1,1,1", "2,2,2", "3,3,3", "4,4,4"]),
        ("...1,a,b,c", [4, 2, 3, 1]),
        ("No.,a,b,c", [1, 2, 3, 4]),
        ("sample,a,b,c", [7, 3, 5, 1]),
        ("step,a,b,c", [1.0, 2.0, 3.0, 4.0]),
        ("level_0,level_1,a,b,c", ["4,5", "4,9", "3,5", "3,7"]),
    ],
)
def test_an_index_is_no_unit(run, header, index):
    assert run("eval", write("a.csv", with_index(header, index))).column("x") == VALUES


def test_a_column_that_counts_may_still_be_the_input(run):
    assert run("eval", write("a.csv", with_index("X,a,b,c", [1, 2, 3, 4]))).column("x") == [1, 2, 3, 4] * 3
    write("a.csv", with_index(",X,a,b,c", ["1,1", "2,2", "3,3", "4,4"]))
    assert run("eval", "a.csv").is_refusal("row numbers", "--x-column X")
    assert run("eval", "a.csv", "--x-column", "X").column("x") == [1, 2, 3, 4] * 3
    outcome = run("check-monotonic", write("a.csv", with_index("step,a,b,c", [0, 1, 2, 3])))
    assert "'step' was taken as x" in outcome.err and "left out" not in outcome.err
    assert run("eval", write("a.csv", "a,b\n1,5\n2,3\n3,4\n")).column("x") == [1, 5, 2, 3, 3, 4]


@pytest.mark.parametrize(("header", "name"), [("", "0"), ("z,a,b,c", "z")])
def test_a_counter_whose_name_says_nothing_is_refused(run, header, name):
    write("a.csv", with_index(header, [0, 1, 2, 3]))
    assert run("eval", "a.csv").is_refusal("counts the rows", f"--x-column {name}")
    assert run("eval", "a.csv", "--x-column", name).column("x") == [0, 1, 2, 3] * 3
    assert len(run("eval", write("a.csv", with_index(header, [0.0, 1.0, 2.0, 3.0]))).rows) == 16


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("n,f", [[1, 0.5], [2, 0.25], [3, 0.125], [4, 0.0625]]),
        ("input,output", [[0, 0.0], [1, 0.76], [2, 0.96], [3, 0.99]]),
        ("a,b,c", np.arange(36).reshape(12, 3).tolist()),
        ("a,b,c", [[i, i * i, 7] for i in range(12)]),
        ("a,b,c", [[0, 0, 0.1], [0, 1, 0.9], [1, 0, 0.8], [1, 1, 0.2]]),
        ("step,level_1,c", [[0.5, 1.5, 2.5], [1.5, 0.5, 3.5]]),
        ("a,b,total", [[0.1, 0.2, 0.4], [0.2, 0.1, 0.2], [0.1, 0.1, 0.3]]),
        ("a,b,max", [[1.0, 0.5, 1.0], [2.0, 4.0, 4.0]]),
        ("a,b", [[1, 2], [3, 4], [4, 6]]),
        ("input,relu,step", [[-1.5, 0.0, 0], [0.5, 0.5, 1], [1.5, 1.5, 1]]),
    ],
)
def test_data_that_only_looks_like_an_index_or_a_total(run, header, rows):
    outcome = run("eval", write("a.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)])))
    assert (outcome.column("x"), outcome.err) == (np.ravel(rows).tolist(), "")


def test_curves_beside_an_index(run):
    def verdicts(text):
        return [
            row["verdict"] for row in run("check-monotonic", write("a.csv", text), "--format", "csv").rows
        ]

    assert verdicts(",f,g\n-1.0,1,3\n0.0,2,2\n1.0,3,1\n") == ["increasing", "decreasing"]
    assert verdicts("step,f,g,total\n1,3,3,6\n2,2,2,4\n3,1,1,2\n") == ["decreasing"] * 3
    assert verdicts("sample,x,y\n1,3,1\n2,2,2\n3,1,3\n") == ["decreasing"]
    assert verdicts(",X,f\n0,1,1\n1,2,4\n2,3,9\n") == verdicts("X,X2\n1,1\n2,4\n3,9\n") == ["increasing"]
    assert "'step' was taken as x" in run("check-monotonic", write("a.csv", ",step,f\n0,5,1\n1,9,2\n")).err


@pytest.mark.parametrize(
    "text",
    [
        (INPUTS / "total-row.csv").read_text(),
        "name,a,b\nTOTAL:,4,6\np,1,2\nq,3,4\n",
        "name,a,b\np,1,2\nq,3,4\n,4,6\n",
        "name,a,b\np,1,2\nq,3,4\ncount,2,2\nmean,2,3\n25%,1.5,2.5\n",
        ",a,b\n0,1,2\n1,3,4\nsum,4,6\n",
        "name,a,b\np,1,2\nq,3,4\nmean,2,3\nstd,1.41,1.41\n",
        "name,a,b,All\np,1,2,3\nq,3,4,7\nAll,4,6,10\n",
        "name;a;b\np;1;2\nq;3;4\n;;\nGrand Total;;6\n",
        "label,x\np,1.0\nq,2\nr,3\ns,4\nTotal,10\n",
        "id,a,b\n7,1,2\n9,3,4\n\nTotal,4,6\n",
    ],
)
def test_totals_are_left_out(run, text):
    outcome = run("eval", write("a.csv", text))
    assert outcome.column("x") == [1, 2, 3, 4] and "holding totals" in outcome.err


@pytest.mark.parametrize(
    "text",
    ["token,logit\na,1\nb,2\ntotal,3\n", "pool,x\nmax,1\nmin,2\nmean,3\n", "name,x\na,1\nTotal,2\nb,3\n"],
)
def test_a_sample_may_be_named_like_a_total(run, text):
    outcome = run("eval", write("a.csv", text))
    assert (outcome.column("x"), outcome.err) == ([1, 2, 3], "")


@pytest.mark.parametrize(
    "text",
    [
        "name,x\nmax,0.3\navg,0.2\nsum,0.1\n",
        "class,logit\npoor,1.2\ngood,1.9\naverage,1.4\n",
        "name,x\nall,0.3\nthe,0.1\ncat,0.3\n",
        "name,x\np,0\nq,0\nmax,0\n",
        ",a\ncount,2\nmean,1\nmax,2\n",
    ],
)
def test_a_total_must_be_close(run, text):
    assert len(run("eval", write("a.csv", text)).rows) == 3


def test_intervals_are_labels(run):
    assert run("eval", write("a.csv", 'bin,x\n"[0.0, 0.5]",1\n"[0.5, 1.0]",2\n')).column("x") == [1, 2]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("point-thousands.csv", None, ["line 3", "'1.000'", "thousands"]),
        ("decimal-comma-column.csv", None, ["'-0,75'", "one number or two"]),
        ("spaced-thousands.csv", None, ["'1 100'", "one number or two"]),
        ("missing-commas.yaml", None, ["'1 200 300'", "one number or several"]),
        ("printed-tensors.csv", None, ["line 2", "'tensor(-2.)'", "prints"]),
        ("a.tsv", "x\ty\n500\t1\n1.000\t2\n", ["thousands"]),
        ("a.csv", "x\n" + "5\n" * 40_000 + "1.500\n", ["line 40002", "thousands"]),
        ("a.csv", "0,25\n0,5\n0,125\n", ["one number or two"]),
        ("a.csv", "1,000\n2,500\n", ["one number or two"]),
        ("a.txt", "1 000\n2 500\n", ["one number or two"]),
        ("a.yaml", "data:\n- x: [-0,5, 0, 1,5]\n", ["line 2", "'-0,5'"]),
        ("a.yaml", "data:\n- x: [500, 1,000]\n", ["'1,000'"]),
        ("a.csv", 'step,act\n5,"tensor(0.5, grad_fn=<ReluBackward0>)"\n7,tensor(1.)\n', ["'act'", "prints"]),
        ("a.csv", "x,y\nnp.float32(0.5),1\nnp.float32(-1.0),2\n", ["prints"]),
        ("a.csv", "x,y\n[0.5],1\n[-1.],2\n", ["prints"]),
        ("a.yaml", "data:\n- x: [tensor(1.), tensor(2.)]\n  y: [1, 2]\n", ["prints"]),
        ("a.json", '{"x": ["tensor(1.)", "tensor(2.)"], "y": [1, 2]}', ["prints"]),
        ("a.csv", "x,y\n1,2\n2,-1E+400\n", ["line 3", "too large"]),
        ("a.csv", f"x\n1\n{10**400}\n", ["line 3", "too large"]),
        ("a.csv", "x;y\n1,5;2\n2;1,5e400\n", ["line 3", "too large"]),
        ("a.yaml", "data:\n- x: [1, 1e400]\n", ["line 2", "too large"]),
        ("a.yaml", "data:\n- {y: [1], x0: 1e400}\n", ["x0", "too large"]),
        ("a.json", "[1, 1e400]", ["too large"]),
        ("a.json", f"[1, {10**400}]", ["too large"]),
        ("a.jsonl", '{"x": 1}\n{"x": -1.5E+999}\n', ["line 2", "too large"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_numbers_that_are_refused(run, name, text, words):
    assert run("eval", "relu", write(name, text) if text else INPUTS / name).is_refusal(name, *words)


@pytest.mark.parametrize("option", [["--x", "1,1e400"], ["--y", "1e400"], ["--range", "0", "1e400"]])
def test_an_option_beyond_float64(run, option):
    assert run("eval", "relu", *option).is_refusal("e400" if len(option) == 2 else "1.8e308")


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("x;y\n1.000;0.5\n2.000;1\n", [1, 2]),
        ("x,y\n1.000,1\n2.125,2\n", [1, 2.125]),
        ("x\n1\n1.125\n", [1, 1.125]),
        ("x,y\n1,1\n1.250,2\n", [1, 1.25]),
        ("1,100\n2,200\n", [1, 100, 2, 200]),
        ("1 100\n2 200\n", [1, 100, 2, 200]),
        ("x\n1\xa0100\n2\xa0200\n", [1100, 2200]),
        ("x,y\n1 100,1\n2 200,2\n", [1100, 2200]),
        ("id,x\n12e4567,1\n99,2\n", [1, 2]),
    ],
)
def test_marks_with_one_likely_reading(run, text, x):
    assert run("eval", write("a.csv", text)).column("x") == x


def contents(source, **options):
    found = actcli.evaluate(source, **options)
    columns = {name: repr(np.asarray(column).tolist()) for name, column in found.to_dict().items()}
    return columns, is_gap(found.x).tolist(), [note.partition(": ")[2] for note in found.notes]


TABLES = [
    {"token_id": [2075, 1021, 7], "logit": [2.0, 1.0, 0.5]},
    {"token": ["a", "7", "c"], "id": [5, 3, 9], "logit": [2.0, 1.0, -30.0]},
    {"x": [1.0, None, 3.0], "up": [1.0, 2.0, None], "remark": ["u", "v", "w"]},
    {"name": ["p", "q", "Total"], "a": [1, 3, 4], "b": [2, 4, 6]},
    {"step": [0, 1, 2], "a": [0.5, 1.5, 0.25], "b": [2.0, 4.0, 6.0]},
    {"a": [0.5, 1.5], "b": [2.0, 4.0]},
]


@pytest.mark.parametrize("columns", TABLES)
def test_a_polars_frame_reads_as_its_files_do(columns):
    frame = pl.DataFrame(columns)
    frame.write_csv("a.csv")
    frame.write_parquet("a.parquet")
    frame.write_json("a.json")
    for source in (frame, frame.lazy(), "a.parquet", "a.json"):
        assert contents(source) == contents("a.csv")


@pytest.mark.parametrize("columns", TABLES)
def test_a_pandas_frame_reads_as_its_csv_does(columns):
    frame = pytest.importorskip("pandas").DataFrame(columns)
    frame.to_csv("a.csv")
    assert contents(frame) == contents("a.csv")


def test_flags_are_no_units():
    frame = pl.DataFrame({"a": [0.5, 1.5], "b": [2.0, 4.0], "alive": [True, False]})
    frame.write_csv("a.csv")
    frame.write_parquet("a.parquet")
    frame.write_json("a.json")
    for source in (frame, "a.csv", "a.parquet", "a.json"):
        assert actcli.evaluate(source).x.tolist() == [0.5, 2, 1.5, 4]


def test_ids_are_no_logits():
    assert actcli.evaluate("softmax", pl.DataFrame(TABLES[0])).x.tolist() == [2, 1, 0.5]


def test_parquet_without_x_is_checked_as_a_csv_is():
    frame = pl.DataFrame({"step": [1, 2, 4], "loss": [3.0, 2.0, 1.0]})
    frame.write_parquet("a.parquet")
    for source in (frame, "a.parquet"):
        assert actcli.check_monotonic(source).verdict == "decreasing"


def test_the_index_in_pandas_metadata():
    def read(columns, index):
        pl.DataFrame(columns).write_parquet(
            "a.parquet", metadata={"pandas": json.dumps({"index_columns": index})}
        )
        return actcli.evaluate("a.parquet")

    found = read({"a": [1.5, 2.5], "b": [3.5, 4.5], "sample": [70, 30]}, ["sample"])
    assert found.x.tolist() == [1.5, 3.5, 2.5, 4.5] and "'sample'" in found.notes[0]
    found = read({"y": [1.5, 2.5]}, [{"kind": "range", "name": "x", "start": -2, "stop": 4, "step": 3}])
    assert (found.x.tolist(), found.y.tolist()) == ([-2, 1], [1.5, 2.5])


def test_the_indexes_of_pandas():
    pd = pytest.importorskip("pandas")
    pytest.importorskip("pyarrow")
    for index in (
        pd.Index([9, 4, 7, 1]),
        pd.Index([0.5, 4, 7, 1], name="seed"),
        pd.RangeIndex(4, name="sample"),
        pd.RangeIndex(10, 14),
        pd.Index(list("pqrs"), name="name"),
        pd.date_range("2024-01-01", periods=4, tz="UTC"),
        pd.MultiIndex.from_product([[3, 5], [7, 9]]),
        pd.MultiIndex.from_product([["u", "v"], [7, 9]], names=["layer", "position"]),
    ):
        for names in (None, list("abc")):
            frame = pd.DataFrame(MATRIX, index, names)
            frame.to_parquet("a.parquet")
            for source in (frame, "a.parquet"):
                assert actcli.evaluate(source).x.tolist() == VALUES, (index, source)
    curve = pd.DataFrame({"y": [3.0, 4.0]}, pd.Index([1.5, 2.5], name="x"))
    assert actcli.evaluate(curve).x.tolist() == [1.5, 2.5]
    nullable = pd.DataFrame({"x": pd.array([1, None], dtype="Int64"), "y": [True, False]})
    assert is_gap(actcli.evaluate(nullable).x).tolist() == [False, True]
    with pytest.raises(actcli.Error, match="type list"):
        actcli.evaluate(pd.DataFrame({"x": [[1, 2], [3, 4]], "y": [1, 2]}))


def test_frames_in_a_mapping_are_tables():
    found = actcli.evaluate({"first": pl.DataFrame(TABLES[0]), "second": pl.DataFrame(TABLES[0])})
    assert found.x.tolist() == [2, 1, 0.5] * 2 and set(found.trace) == {"first", "second"}


def test_what_people_add_round_a_table(run):
    assert run("eval", write("a.csv", "name,a,b\n,-,-\np,1,2\n")).column("x") == [1, 2]
    outcome = run("eval", write("a.csv", "token,logit\n-,-\na,1\nb,2.5\nTotal,3.5\n"))
    assert outcome.column("x") == [1, 2.5] and "line 2" in outcome.err and "'Total'" in outcome.err
    for name, text in {"a.csv": "x\n1", "a.json": '[{"x": 1}]', "a.jsonl": '{"x": 1}'}.items():
        assert run("eval", write(name, f"```{name[2:]}\n{text}\n```\n")).is_refusal("Markdown fence")
    assert run("eval", write("a.yaml", "data:\n- name:\xa0a\n  x:\xa0[1]\n")).column("x") == [1]


def test_parquet_that_is_larger_than_a_buffer(run):
    x = np.random.default_rng(0).normal(size=200_000)
    pl.DataFrame({"x": x}).write_parquet("a.parquet")
    write("a.parquet.gz", gzip.compress(Path("a.parquet").read_bytes(), 1))
    for name in ("a.parquet", "a.parquet.gz"):
        assert run("eval", name, "--summary").column("max") == [x.max()]


def test_a_temporary_folder_that_cannot_be_written(run, monkeypatch):
    monkeypatch.setattr("actcli.inputs.stored._IN_MEMORY", 0)
    monkeypatch.setattr("tempfile.tempdir", "missing")
    assert run("eval", write("a.csv", "x\n1\n")).is_refusal("temporary file", "TMPDIR")
