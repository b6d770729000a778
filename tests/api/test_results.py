import json
import math
import sys

import numpy as np
import pytest

import actcli
from actcli.render.text import to_json
from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("ask", "arguments"),
    [
        (lambda: actcli.check_monotonic("gelu", range=(-3, math.inf)), "check-monotonic gelu --range -3 inf"),
        (lambda: actcli.check_monotonic("a*x", solve="a"), "check-monotonic a*x --solve a"),
        (lambda: actcli.compare("hardswish", against="silu"), "compare hardswish --against silu"),
        (lambda: actcli.describe("elu", set={"alpha": 2}), "describe elu --set alpha=2"),
    ],
)
def test_a_result_is_the_commands_record_and_report(run, monkeypatch, ask, arguments):
    found, (record,) = ask(), run(*arguments.split(), "--format", "json").json()
    assert json.loads(to_json(found.to_dict())) == record
    assert all(hasattr(found, key) for key in record)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert f"{found}\n" == run(*arguments.split()).out
    with pytest.raises(AttributeError):
        found.function = "another"


def test_require():
    assert actcli.check_monotonic("sigmoid").require("increasing").verdict == "increasing"
    with pytest.raises(AssertionError, match=r"flat on \(-inf, 0\]"):
        actcli.check_monotonic("relu").require("increasing")
    with pytest.raises(AssertionError, match="gelu"):
        actcli.check_monotonic("relu", "gelu").require()
    with pytest.raises(AssertionError, match="expected decreasing"):
        actcli.check_monotonic("tanh", expect="decreasing").require()
    with pytest.raises(AssertionError, match="unknown"):
        actcli.check_monotonic("gelu", budget=1e-9).require()


def test_several_results_are_a_sequence():
    found = actcli.check_monotonic(ROOT / "sample_configs/vee.yaml")
    assert [check.basis for check in found] == ["samples", "proof"] == found.to_dict()["basis"]
    with pytest.raises(AttributeError, match="several results"):
        _ = found.verdict


def test_data_in_memory():
    assert actcli.check_monotonic({"x": [2, 0, 1], "y": np.array([4, 0, 1])}).verdict == "increasing"
    columns = actcli.summarise("relu", {"one": [[1, -2], [3, -1]]}, per="unit").to_dict()
    assert (columns["mean"].tolist(), columns["dead"].tolist()) == ([2, 0], [False, True])


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda: actcli.function("a*x"), "set={'a': 1}"),
        (lambda: actcli.check_monotonic("relu", range=(1, 0)), "range="),
        (lambda: actcli.check_monotonic("relu", rnge=(0, 1)), "'range'"),
        (lambda: actcli.check_monotonic("relu", dtype="float64"), "dtype='float32'"),
        (lambda: actcli.check_monotonic("relu", dtype="int8"), "bfloat16"),
        (lambda: actcli.check_monotonic("relu", budget=math.nan), "budget="),
        (lambda: actcli.evaluate("softmax", x=[1], derivative=2), "derivative=1"),
        (lambda: actcli.evaluate("relu", x=["a"]), "real numbers"),
        (lambda: actcli.evaluate("relu", points=1.5), "whole number"),
        (lambda: actcli.summarise("relu", "missing.npy"), "no such file"),
        (lambda: actcli.plot("relu", size=(0, 1)), "size="),
    ],
)
def test_errors_name_keywords_and_no_flag(ask, words):
    with pytest.raises(actcli.Error) as caught:
        ask()
    error = caught.value
    assert isinstance(error, ValueError) and str(error) == f"{error.cause} {error.mend}" and error.mend
    assert words in str(error) and "--" not in str(error)


def test_an_array_of_one_value_is_a_number():
    assert repr(actcli.function("a*x", a=np.array([0.5]))) == "actcli.function('a*x', a=0.5)"
    found = actcli.check_monotonic("a*x", set={"a": np.arange(2)}, range=(np.array(0), np.float32(2)))
    assert [(check.verdict, check.interval) for check in found] == [
        ("constant", (0, 2)),
        ("increasing", (0, 2)),
    ]
