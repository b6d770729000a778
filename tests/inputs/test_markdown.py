"""Data blocks in Markdown and other prose."""

import math
import textwrap

import pytest

from tests.conftest import write
from tests.inputs.samples import BLOCK, INPUTS, VEE

FENCED = f"```yaml\n{BLOCK}```\n"


def test_the_sample_files(run):
    assert run("eval", INPUTS / "prose.txt").out == VEE
    assert [row["trace"] for row in run("eval", INPUTS / "fenced.md").rows] == ["vee"] * 3 + ["square"] * 3
    assert run("eval", INPUTS / "fence-in-list.md").column("x") == [1, 2, 7]
    assert run("eval", INPUTS / "set-apart.md", "--x", -1).column("elu") == pytest.approx(
        [2 * math.expm1(-1)]
    )
    assert run("check-monotonic", INPUTS / "missing-dash.md").is_refusal("line 8", "dash")
    outcome = run("eval", INPUTS / "pie-beside.md")
    assert outcome.column("y") == [0, 1] and "'pie'" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "---\ndata: [1]\n---\n" + BLOCK + "\n- a bullet\n",
        "1. Item\n\n" + textwrap.indent(f"~~~~ YAML\n{BLOCK}~~~~\n", "   "),
        "!!! note\n" + textwrap.indent(FENCED, "    "),
        textwrap.indent(FENCED, "> "),
        f"<details>\n{FENCED}</details>\n",
        f"<!--\n{FENCED}\n{BLOCK}-->\n{FENCED}",
        f"````markdown\n{FENCED}````\n```yaml\nlr: 0.1\nlayout: post\n```\n{FENCED}",
        '```json\n{"data": [{"x": [-1,0,1],\n\t"y": [1,0,1]}]}\n```',
        "```yaml\n- x: [-1,0,1]\n  y: [1,0,1]\n```\n",
        f"Notes, old\n{BLOCK}".replace("\n", "\r"),
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_forms_of_the_vee(run, name, text):
    assert run("eval", write(name, text)) == (0, VEE, "")


@pytest.mark.parametrize(
    "block", ["dat:\n- x: [1]", "data:\n- x: [1", "activation: [relu]", "range: 5", "data:\n  -x: [1]"]
)
def test_a_faulty_block_is_not_skipped(run, block):
    assert run("eval", write("a.md", f"{FENCED}```yaml\n{block}\n```\n")).is_refusal("line")


def test_what_does_not_count_is_said(run):
    outcome = run("eval", write("a.md", "```yaml\nkind: other\ndata: {a: b}\n```\n" + BLOCK))
    assert outcome.out == VEE and "line 2: left out" in outcome.err
    outcome = run("eval", write("a.md", FENCED + "```yaml\npoints: 3\n```\n```yaml\npoints: 5\n```\n"))
    assert "'points' is given more than once" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        textwrap.indent(BLOCK, "> "),
        f"<!-- never closed\n\n{FENCED}",
        f"```chart\n{BLOCK}```\n",
        f"---\ntitle: A\n{BLOCK}---\n",
    ],
)
def test_a_block_beside_another_is_not_skipped(run, text):
    assert run("eval", write("a.md", f"{text}\n{FENCED}")).column("y") == [1, 0, 1] * 2


def test_an_unclosed_fence_does_not_swallow_a_block(run):
    assert run("eval", write("a.md", f"{FENCED}```python\na = 1\n\n{FENCED}")).is_refusal("line 6", "closed")


def test_each_blocks_functions_take_its_settings(run):
    outcome = run("eval", INPUTS / "two-settings.md")
    assert outcome.column("soft") == pytest.approx([-1 / (1 + math.e)]) and not outcome.err
    assert outcome.column("sharp") == pytest.approx([-1 / (1 + math.exp(10))])
    overridden = run("eval", INPUTS / "two-settings.md", "--set", "beta=0")
    assert overridden.column("soft") == overridden.column("sharp") == [-0.5]


def test_settings_do_not_leak_between_blocks_or_files(run):
    blocks = ["[elu]", "[elu]\nset: {alpha: 2}", "[elu]\nset: {alpha: 3}", "[alpha*x]"]
    paths = [write(f"{i}.yaml", f"activations: {block}") for i, block in enumerate(blocks)]
    (row,) = run("eval", *paths, "--x", "-800").rows
    assert list(row.values()) == ["-800.0", "-1.0", "-2.0", "-3.0", "-1600.0"]
    assert list(row)[1:4] == ["elu", "elu[alpha=2]", "elu[alpha=3]"]
