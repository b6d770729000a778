import math
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.conftest import ROOT, write

SAMPLES = sorted((ROOT / "sample_configs").iterdir())
NOT_MONOTONIC = ("vee", "sinusoid", "common", "sigmoid_unit_t1", "hardswish_table")


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_every_sample_runs_through_each_command_that_suits_it(run, path):
    assert run("eval", path).rows and run("eval", path, "--summary").rows
    if path.stem.startswith("network"):
        assert run("sensitivity", path, "-o", "f.png").rows
    else:
        assert run("plot", path, "-o", "f.png").status == 0
        assert run("check-monotonic", path).status == (path.stem in NOT_MONOTONIC)
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_the_command_that_a_sample_names_works(run, path):
    shutil.copytree(ROOT / "sample_configs", "sample_configs")
    commands = re.findall(r"(?m)^#\s+actcli (.*)", path.read_text())
    assert commands and all(run(*shlex.split(command)).status in (0, 1) for command in commands)


def test_sigmoid_is_the_two_class_softmax_with_the_minus_sign(run):
    outcome = run("eval", ROOT / "sample_configs/sigmoid_as_softmax.yaml")
    expected = pytest.approx([1 / (1 + math.exp(-x)) for x in outcome.column("x")], rel=1e-14)
    assert [outcome.column(name) for name in ("sigmoid", "two_class", "spelled_out")] == [expected] * 3
    pairs = [[x, 0] for x in outcome.column("x")]
    assert (
        run("eval", "softmax", write("a.yaml", f"data: [{{x: {pairs}}}]")).column("softmax")[::2] == expected
    )


def test_the_bias_sets_the_threshold(run):
    outcome = run("eval", ROOT / "sample_configs/relu_switch.yaml")
    for bias in (-2, 0, 2):
        assert [y > 0 for y in outcome.column(f"relu(w*x+b)[b={bias}]")] == [x > -bias for x in range(-4, 5)]
