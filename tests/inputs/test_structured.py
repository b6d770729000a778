"""YAML, JSON and JSON Lines."""

import base64
import json
import math

import numpy as np
import pytest

from actcli import caps
from actcli.data import Layout, Reading
from actcli.inputs.files import read_files
from tests.conftest import write
from tests.inputs.samples import BLOCK, INPUTS, VEE, checks, verdicts


def test_the_sample_files(run):
    for name in ("tabs.yaml", "typed-arrays.json"):
        assert run("eval", INPUTS / name).out == VEE
    for name in ("records.jsonl", "columns.json"):
        assert run("eval", INPUTS / name).column("y") == [0.1, 0.5, 0.7, 0.9]
    assert run("eval", INPUTS / "numbers.yaml").column("x") == [0.001, 1000, -0.5, 10, 2.5, 1, -2, math.inf]
    assert [(c["verdict"], c["gaps"]) for c in checks(run, INPUTS / "gap.yaml")] == [("increasing", 1)]
    assert run("eval", INPUTS / "unsorted.yaml").column("x") == [2, 0, 1]
    assert verdicts(run, INPUTS / "unsorted.yaml") == ["increasing"]
    assert verdicts(run, INPUTS / "two-values.yaml") == ["undefined"]
    assert [row["x"] for row in run("eval", "softmax", INPUTS / "labels.yaml").rows] == ["cat", "dog", "no"]
    assert run("check-monotonic", INPUTS / "labels.yaml").is_refusal("numeric x")
    assert run("eval", INPUTS / "repeated-key.yaml").is_refusal("line 4", "'x' is given twice")
    assert run("eval", INPUTS / "lengths.yaml").is_refusal("x has 3 values and y has 2")
    assert run("eval", INPUTS / "no-points.yaml").is_refusal("neither x nor y")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "\ufeff" + BLOCK.replace("\n", "\r\n")),
        ("a.yaml", "My notes\n\n" + BLOCK + "\nThat is all: really: yes.\n"),
        ("a.yaml", "shared: &v {y: [1,0,1]}\ndata:\n- {<<: *v, X: [-1,0,1]}\n"),
        ("a.yaml", "data:\n- x0: -1\n  dx: 1\n  y:\n  - 1\n  - 0\n  - 1\n"),
        ("a.yaml", "data: [{type: bar, orientation: h, y: [-1,0,1], x: [1,0,1]}]"),
        ("a.yaml", "x: [-1,0,1]\ny: [1,0,1]\n"),
        ("a.json", '[{"x": [-1,0,1], "y": [1,0,1]}]'),
        ("a.json", '{"x": {"0":-1,"1":0,"2":1}, "y": {"0":1,"1":0,"2":1}}'),
        ("a.json", '{"0": {"x":-1,"y":1}, "1": {"x":0,"y":0}, "2": {"x":1,"y":1}}'),
        ("a.json", '{"columns": ["x","y"], "index": [0,1,2], "data": [[-1,1],[0,0],[1,1]]}'),
        ("a.json", '{"schema": {}, "data": [{"index":0,"x":-1,"y":1}, {"index":1,"x":0,"y":0}, '
                   '{"index":2,"x":1,"y":1}]}'),
        ("a.json", '{"x":-1,"y":1}\n{"x":0,"y":0}\n\n{"y":1,"x":1}'),
    ],
)  # fmt: skip
def test_forms_of_the_vee(run, name, text):
    assert run("eval", write(name, text)) == (0, VEE, "")


def test_an_object_from_tokens_to_logits(run):
    rows = run("eval", "softmax", write("a.json", '{"data": 0, "7": 0, " x": 0, "set": 0}')).rows
    assert [(row["label"], row["softmax"]) for row in rows] == [
        (t, "0.25") for t in ("data", "7", " x", "set")
    ]


def test_null_and_hexadecimal_as_yaml_defines_them(run):
    write("a.yaml", "data: [{name: NULL, x: [0x10, 0x3c00], y: [NULL, 1]}, {name: 'null', x: [1]}]")
    assert run("eval", "a.yaml").out == "trace,x,y\ntrace 1,16.0,\ntrace 1,15360.0,1.0\nnull,1.0,\n"
    assert run("eval", "a.yaml", "--bits", "float16").column("x")[1] == 1


def test_digits_are_labels_only_where_the_block_says_so(run):
    def doubled(trace, layout="{}"):
        return run("eval", "2*x", write("a.yaml", f"data: [{{{trace}}}]\nlayout: {layout}")).column("2*x")

    assert doubled("x: ['1'], y: [5], type: bar") == [10]
    assert doubled("x: [1], y: [5]", "{xaxis: {type: category}}") == [10]
    assert doubled("x: [1], y: [5], type: bar") == doubled("x: ['1'], y: [5]") == [2]


def test_each_trace_has_its_blocks_layout():
    traces = read_files([str(INPUTS / "two-figures.md"), str(INPUTS / "log-axis.yaml")], [], Reading()).traces
    assert [trace.layout for trace in traces] == [Layout("Values"), Layout("Slopes"), Layout(log_x=True)]


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_the_limit_on_nesting(run, name):
    def nested(depth):
        meta = "[" * (depth - 1) + "]" * (depth - 1)
        text = f'{{"data": [{{"x": [1]}}], "meta": {meta}}}'
        return run("eval", write(name, "---\n" * name.endswith("yaml") + text))

    assert nested(caps.NESTING).column("x") == [1]
    assert nested(caps.NESTING + 1).is_refusal("nested") and nested(5000).is_refusal("nested")


def test_matrices_in_plotly_forms(run):
    packed = base64.b64encode(np.arange(6, dtype="<i2").tobytes()).decode()
    for z in ("[[0,1,2],[3,4,5]]", json.dumps({"dtype": "i2", "bdata": packed, "shape": "2, 3"})):
        outcome = run("eval", write("a.yaml", f"data: [{{type: heatmap, x: [a, b, c], z: {z}}}]"))
        assert (outcome.column("x"), outcome.column("row")) == ([0, 1, 2, 3, 4, 5], [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize("text", ["[1, -2, 3]", "[[1, -2, 3]]"])
def test_a_bare_json_list_is_the_input(run, text):
    assert run("eval", "relu", write("list", text)).column("relu") == [1, 0, 3]


def test_a_fault_in_a_files_functions_names_the_file(run):
    assert run("eval", write("a.yaml", "activations: [rleu]")).is_refusal("a.yaml", "relu")
    assert run("eval", write("a.yaml", "activations: [elu]\nset: {aplha: 2}")).is_refusal("a.yaml", "alpha")


def test_a_long_list_reads_like_a_short_one(run):
    items = "1e3, -.5,010, +2, 3, 4, 5, 6, 7, 8, 9"
    assert run("eval", write("a.yaml", f"data:\n- x: [{items}]\n")).column("x") == [
        1000,
        -0.5,
        10,
        *range(2, 10),
    ]
    assert run("eval", write("a.yaml", f"data:\n- x: [{items}, 1e]\n")).is_refusal("line 2, value 12")


BOMB = "a0: &a0 [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)
)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.yaml", "", ["empty"]),
        ("a.yaml", "title: nothing", ["no data block"]),
        ("a.txt", "Only prose.\n", ["no data block"]),
        ("a.yaml", "data:\n  - x: [1, 2", ["line 2", "bracket"]),
        ("a.yaml", "data:\n  - x:\n    - 1\n    - two\n    - 3", ["line 4", "'two'"]),
        ("a.md", "# T\n\n```plotly\ndata:\n  - x: [[1, 2],\n        [3]]\n```", ["line 6", "ragged"]),
        ("a.json", '{"data": [{"x": [1],\n"x": [2]}]}', ["line 2", "twice"]),
        ("a.yaml", BLOCK + "activation: [relu]", ["line 4", "'activations'"]),
        ("a.yaml", BLOCK + "points: 1e99", ["line 4", "points"]),
        ("a.yaml", "data: !!python/object/apply:os.system [x]", ["tag"]),
        ("a.yaml", "data: " + "[" * 100_000, ["nested"]),
        ("a.yaml", BOMB + "data: [{x: *a12}]", ["aliases"]),
        ("a.yaml", "activation: [relu, gelu]\nrange: [0, 1]", ["line 1", "'activations'"]),
        ("a.json", '{"x": [1, 2], "y": [1]}', ["2 values", "'y' has 1"]),
        ("a.json", '{"data": [{"x": [1, 2,\n"two"]}]}', ["line 2", "'two'"]),
        ("a.json", '{"x": ["a", "b"]}', ["no column of numbers"]),
        ("a.jsonl", '{"x": 1}\n{"x": 2\n', ["line 2"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_bad_files(run, name, content, words):
    assert run("eval", write(name, content)).is_refusal(name, *words)


def test_numbers_outside_the_data_are_reported(run):
    assert "line 3: left out 'y'" in run("eval", write("a.yaml", "data:\n- x: [1, 2]\ny: [3, 4]\n")).err
    assert "'frames'" in run("eval", write("a.json", '{"data": [{"x": [1]}], "frames": [{"x": [2]}]}')).err
    assert not run("eval", write("a.yaml", "data:\n- x: [1, 2]\ntags: [a, b]\nseed: 4\n")).err


@pytest.mark.parametrize(
    "text", ['[["a", 1], ["b", 2]]', '{"name": null, "index": ["a", "b"], "data": [1, 2]}']
)
def test_labelled_values_as_pandas_writes_rows_and_series(run, text):
    assert run("eval", write("a.json", text)) == (0, "label,x\na,1.0\nb,2.0\n", "")


def test_an_object_of_objects_is_not_turned_on_its_side(run):
    path = write("a.json", '{"a": {"x": -1, "y": 1}, "b": {"x": 0, "y": 0}}')
    assert run("eval", path) == (0, "label,x,y\na,-1.0,1.0\nb,0.0,0.0\n", "")
    outcome = run("eval", write("a.json", '{"a": {"u": 1, "v": 2}, "b": {"u": 3, "v": 4}}'))
    assert outcome.column("x") == [1, 3, 2, 4] and "outer keys were taken as columns" in outcome.err


def test_samples_are_no_curve(run):
    traces = read_files([str(INPUTS / "box.yaml")], [], Reading()).traces
    assert [(trace.mode, trace.y) for trace in traces] == [("histogram", None)] * 2
    assert traces[0].x.tolist() == [3, 9, 1, 7, 5]
    assert run("check-monotonic", INPUTS / "box.yaml").is_refusal("no y")
    for trace in ("x: [a, b, a], y: [1, 2, 3]", "y: [a, b, a], x: [1, 2, 3], orientation: h"):
        outcome = run("eval", write("a.yaml", f"data: [{{type: violin, {trace}}}]"))
        assert outcome.out == "trace,x\na,1.0\na,3.0\nb,2.0\n"


def test_a_heat_map_keeps_its_labels():
    (trace,) = read_files([str(INPUTS / "heatmap.yaml")], [], Reading()).traces
    assert (trace.mode, trace.labels, trace.unit_labels) == ("heatmap", ["c", "d"], ["a", "b"])


@pytest.mark.parametrize(
    "kind", ["histogram", "histogram2d", "waterfall", "funnel", "candlestick", "heatmap"]
)
def test_other_types_of_trace_are_left_out(run, kind):
    outcome = run("eval", write("a.yaml", BLOCK + f"  - {{type: {kind}, x: [1, 2], y: [3, 4]}}\n"))
    assert outcome.out == VEE and f"left out this '{kind}' trace" in outcome.err


def test_the_frames_of_an_animation_are_said_to_be_left_out(run):
    frames = '[{"data": [{"x": {"dtype": "i1", "bdata": "AQI="}}]}]'
    outcome = run("eval", write("a.json", f'{{"data": [{{"x": [1]}}], "frames": {frames}}}'))
    assert outcome.column("x") == [1] and "left out 'frames'" in outcome.err
