"""All that `eval` writes reads back the same."""

import json
import random

import pytest

from actcli.data import Reading, is_gap
from actcli.inputs.files import read_files
from tests.conftest import write
from tests.inputs.samples import INPUTS

EXTENSIONS = ["csv", "tsv", "txt", "json", "parquet", "yaml"]
SIGNS = r"""a x y 0 7 1.5 1,5 1,000 0x1f nan inf NA null None - ~ # ## ; | , : = + @ ' " \ \x41 ``` ~~~ [ {
& * data: 1e-5 token label trace id lr=1;bs=2 |x| é 語 😀 9007199254740993"""
PARTS = [*SIGNS.split(), *" \t\n\r\x1b\0\x85\xa0\u2028\ufeff", "\r\n", "# 1", "\ndata:\n"]
NUMBERS = [0, -0.0, 1, -2.5, 1e-7, 1e22, 0.1, 5e-324, 2.0**60, "inf", "-inf", "nan"]


def random_trace(rng):
    def text():
        return "".join(rng.choices(PARTS, k=rng.choice([0, 1, 1, 1, 1, 1, 2, 3])))

    def numbers(count, gaps=True):
        return rng.choices(NUMBERS + [None] * gaps, k=count)

    count, form = rng.randint(1, 4), rng.choice(["x", "curve", "bars", "labelled", "matrix"])
    trace = {"name": text(), "x": rng.sample([1, *numbers(count - 1)], count)}
    if form == "matrix":
        trace["x"] = [[1, *numbers(1)] for _ in range(count)]
    if form in ("curve", "bars") or (form == "labelled" and rng.random() < 0.5):
        trace["y"] = [1, *numbers(count - 1)]
    if form == "bars":
        trace |= {"type": "bar", "x": [text() for _ in range(count)]}
    if form == "labelled" or (form == "matrix" and rng.random() < 0.5):
        trace["text"] = ["a" + text(), *(text() for _ in range(count - 1))]
    return trace


def held(path):
    """A table of one trace does not name it."""
    document = read_files([path], [], Reading())
    return document.notes, [
        (
            trace.name * (len(document.traces) > 1),
            trace.labels,
            trace.text_x,
            trace.x.shape,
            [
                (repr(rows[:].tolist()), is_gap(rows[:]).tolist())
                for rows in (trace.x, trace.y)
                if rows is not None
            ],
        )
        for trace in document.traces
    ]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_any_names_and_labels(run, extension, monkeypatch):
    rng = random.Random(extension)
    for case in range(25):
        monkeypatch.setattr("actcli.render.formats._is_large", lambda _, case=case: case % 3 == 0)
        monkeypatch.setattr("actcli.inputs.delimited.table._WORTH_POLARS", 0 if case % 4 == 0 else 1 << 21)
        data = [random_trace(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        write("in.json", json.dumps({"data": data}))
        assert run("eval", "in.json", "-o", f"out.{extension}").status == 0
        assert held(f"out.{extension}") == held("in.json"), data


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_any_functions_name(run, extension):
    functions = ["1", "-x", "id=x", "token=x", "logit=x", "none=x", "max(x, 0)", "label=x"]
    assert run("eval", *functions, "--x", "1,2", "-o", f"out.{extension}").status == 0
    names = [trace.name for trace in read_files([f"out.{extension}"], [], Reading()).traces]
    assert names == ["1", "-x", "id", "token", "logit", "none", "max(x, 0)", "label_"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_label_that_utf8_cannot_hold(run, extension):
    assert run("eval", write("in.json", '{"a\\udce2": 1}'), "-o", f"out.{extension}").status == 0
    assert held(f"out.{extension}")[1][0][1] in (["a\udce2"], ["a\\udce2"])


@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "parquet", "yaml"])
def test_files_from_the_first_release(extension):
    """It wrote them by: eval id=x source.yaml -o written.EXTENSION"""
    notes, traces = held(str(INPUTS / "released" / f"written.{extension}"))
    _, (curve, bars, _) = held(str(INPUTS / "released" / "source.yaml"))
    assert not notes and (traces[0], traces[2]) == (curve, bars)
    assert [(trace[0], trace[-1][1][0]) for trace in traces if trace not in (curve, bars)] == [
        ("=a, b: id", "[-inf, 1e-07]"),
        ("lr=1;bs=2: id", "[1.0, nan, 3.0]"),
        ("# 1: id", "[[1.0, -2.0], [3.0, 4.0]]"),
    ]


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("extension", [*EXTENSIONS, "npy"])
def test_a_row_of_gaps_reads_back(run, extension):
    assert run("eval", "relu", INPUTS / "gap-in-x.yaml", "-o", f"out.{extension}").status == 0
    assert [row["x"] for row in run("eval", f"out.{extension}").rows] == ["1.0", "", "3.0"]


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_labels_that_look_like_printed_tensors(run, extension):
    write("in.yaml", "data: [{type: bar, x: ['tensor(1.)', 'cat'], y: [1, 2]}]")
    assert run("eval", "in.yaml", "-o", f"out.{extension}").status == 0
    assert held(f"out.{extension}") == held("in.yaml")


@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "parquet", "yaml"])
def test_files_from_the_second_release(run, extension):
    """It wrote them by: eval NAME.yaml -o NAME-written.EXTENSION, with relu for the gaps."""
    folder = INPUTS / "released-second"
    for name in ("mixed", "labelled"):
        assert held(str(folder / f"{name}-written.{extension}")) == held(str(folder / f"{name}.yaml"))
    assert run("eval", folder / f"gaps-written.{extension}") == (0, "x,y\n,\n1.0,1.0\n,\n3.0,3.0\n,\n", "")


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize("last", ["Total", "sum"])
def test_a_bar_that_is_named_like_a_total(run, extension, last):
    write("in.yaml", f"data: [{{type: bar, x: [a, n, b, {last}], y: [1, .nan, 2, 3]}}]")
    assert run("eval", "in.yaml", "-o", f"out.{extension}").status == 0
    assert [row["y"] for row in run("eval", f"out.{extension}").rows] == ["1.0", "nan", "2.0", "3.0"]


def test_a_total_that_someone_added_to_such_a_table(run):
    assert run("eval", write("a.csv", "x,y\na,1.5\nb,2\nTotal,3.5\n")).column("y") == [1.5, 2]


def test_printed_tensors_as_labels_in_the_output_of_an_earlier_release(run):
    outcome = run("eval", write("a.csv", "x,y,relu\ntensor(1.),-1.0,0.0\ntensor(2.),2.0,2.0\n"))
    assert outcome.column("y") == [-1, 2, 0, 2] and "x was taken as labels" in outcome.err


def test_many_gaps_before_the_first_value(run):
    write("in.json", json.dumps({"data": [{"x": [None] * 300 + [1]}]}))
    assert run("eval", "relu", "in.json", "-o", "out.csv").status == 0
    assert [row["x"] for row in run("eval", "out.csv").rows] == [""] * 300 + ["1.0"]


@pytest.mark.parametrize("extension", ["json", "parquet"])
def test_a_summary_keeps_its_counts_and_flags(run, extension):
    write("in.json", "[[-1, 0.5, 2, 3], [-2, 1.5, 0, 1]]")
    summary = run("eval", "relu", "in.json", "--per-unit").rows
    assert run("eval", "relu", "in.json", "--per-unit", "-o", f"out.{extension}").status == 0
    numbers = summary[0].keys() - {"trace", "function"}
    assert len(run("eval", f"out.{extension}").rows) == len(summary) * len(numbers)
