import numpy as np
import pytest

from tests.conftest import DATA, write


def check(run, y, *options, x=None):
    np.savez("t.npz", x=np.arange(len(y)) if x is None else x, y=y)
    (found,) = run("check-monotonic", "t.npz", *options, "--format", "json").json()
    return found


def test_the_vee_reads_as_a_person_would_say_it(run):
    outcome = run("check-monotonic", DATA / "inputs/prose.txt")
    assert outcome.status == 1
    assert (
        "falls on [-1, 0] and rises on [0, 1]" in outcome.out
        and "x = -1 and x = 1 both give 1" in outcome.out
    )


@pytest.mark.parametrize(
    ("y", "tolerance", "verdict"),
    [
        ([0, 1, 2], 0, "increasing"),
        ([0, 1, 1], 0, "non-decreasing"),
        ([2, 1, 0], 0, "decreasing"),
        ([1, 1, 0], 0, "non-increasing"),
        ([1, 1], 0, "constant"),
        ([1], 0, "unknown"),
        ([0, 1, 1, 0], 0, "non-monotonic"),
        ([0, 1, np.inf], 0, "undefined"),
        ([0, 1, 0.95, 2], 0.1, "non-decreasing"),
        ([0, 1, 0.94, 0.88, 2], 0.1, "non-monotonic"),  # small steps add up
        ([2, 0.95, 1, 0], 0.1, "non-increasing"),
    ],
)
def test_verdicts(run, y, tolerance, verdict):
    assert check(run, y, "--tolerance", tolerance)["verdict"] == verdict


@pytest.mark.parametrize("seed", range(30))
def test_random_walks_against_the_definition(run, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    y, tolerance = np.cumsum(rng.integers(-1, 2 + seed % 3, 40)).astype(float), seed % 4
    monkeypatch.setattr(
        "actcli.compute.monotonic.samples.row_blocks", lambda x: [slice(i, i + 3) for i in range(0, 40, 3)]
    )
    order = rng.permutation(40)
    found, steps = check(run, y[order], "--tolerance", tolerance, x=order), np.diff(y)
    assert (found["rises"], found["falls"], found["ties"]) == (
        sum(steps > 0),
        sum(steps < 0),
        sum(steps == 0),
    )
    assert found["turning_points"] == [i + 1 for i in range(38) if steps[i] * steps[i + 1] < 0]
    setback = min(max(np.maximum.accumulate(sign * y) - sign * y) for sign in (1, -1))
    assert (found["verdict"] == "non-monotonic") == (setback > tolerance)
    if found["witness"]:
        a, b, c = y[np.array(found["witness"]["x"], int)]
        assert max(b - max(a, c), min(a, c) - b) > tolerance


def test_functions_are_checked_over_the_files_span(run):
    path = write("t.yaml", "data: [{x: [0.1, 2]}]\nactivations: [gelu]")
    (found,) = run("check-monotonic", path, "--format", "json").json()
    assert (found["interval"], found["verdict"]) == ([0.1, 2], "increasing")
    assert run("check-monotonic", path, "--range", -2, 2).status == 1


def test_a_trace_without_y_is_refused(run):
    assert run("check-monotonic", write("t.yaml", "data: [{x: [0, 1]}]")).is_refusal("no y")


def test_the_report_says_where_its_list_of_pieces_stops(run):
    np.savez("t.npz", x=np.arange(70_000), y=np.arange(70_000) % 2)
    report = run("check-monotonic", "t.npz").out
    assert "35,000 rises, 34,999 falls" in report and "pieces up to x = 65536." in report


@pytest.mark.parametrize(
    "arguments",
    ["one.csv", "two.csv --range 0 1.5", "relu --dtype float16 --range 1 1.0001", "softmax --x 1,1"],
)
def test_one_input_decides_nothing(run, arguments):
    write("one.csv", "x,y\n1,2\n1,2\n")
    write("two.csv", "x,y\n1,2\n2,3\n")
    done = run("check-monotonic", *arguments.split(), "--expect", "non-decreasing")
    assert done.status == 3 and "a rise or a fall takes two" in done.out
