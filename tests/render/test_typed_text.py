"""Math in typed labels, the names of axes, and the colours beside a sweep."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.text import Text

import actcli
from actcli.render import maths
from tests.conftest import write


def typeset(figure):
    return {
        text.get_text() for text in figure.findobj(Text) if text.get_parse_math() and "$" in text.get_text()
    }


def test_typed_math_is_typeset_and_a_files_is_not():
    name = r"$\alpha$ from a file"
    path = write("a.yaml", f"data: [{{name: '{name}', y: [1, 2]}}]\nlayout: {{yaxis: {{title: '$y$'}}}}")
    figure = actcli.plot(r"$\alpha$=a*x", path, set={"a": [1, 2]}, title=r"$5 for $\beta$", xlabel="$z$")
    assert typeset(figure) == {r"$\alpha$[a=1]", r"$\alpha$[a=2]", r"\$5 for $\beta$", "$z$"}
    assert {name, "$y$"} <= {text.get_text() for text in figure.findobj(Text)}


def test_a_files_title_and_labels_stay_text():
    path = write("a.yaml", "activations: ['$\\nothing$=relu']\nlayout: {title: '$\\frac{$'}")
    figure = actcli.plot(path)
    figure.savefig("a.png")
    assert not typeset(figure)


def test_math_on_the_callers_axes():
    axes = Figure().subplots()
    assert typeset(actcli.plot(r"$\alpha$=relu", ax=axes)) == {r"$\alpha$"}
    assert axes.get_legend_handles_labels()[1] == [r"$\alpha$"]


def test_a_long_label_never_breaks_inside_its_math():
    math = "$" + " + ".join(["x^2"] * 9) + "$"
    (title,) = typeset(actcli.plot("relu", title=f"{'word ' * 9}{math}"))
    assert math in title


@pytest.mark.parametrize("text", ["$5 to $10", "US$", "a $ b $ c"])
def test_prices_are_no_math(text):
    assert maths.marked(text) == text


@pytest.mark.parametrize("title", [r"$\nothing$", r"$\frac{1$", r"$\alpha", r"$\input{a}$", "$x^$"])
def test_bad_math_is_refused(run, title):
    assert run("plot", "relu", "--title", title, "-o", "a.png").is_refusal("Write math such as")
    assert not Path("a.png").exists()


def test_a_terminal_and_a_page_spell_math_out(run):
    assert "*** α_1" in run("plot", r"$\alpha_1$=relu").out
    assert run("plot", "relu", "--ylabel", r"$\alpha_1<2$", "-o", "a.html").status == 0
    figure = Path("a.html").read_text().rpartition("Plotly.newPlot")[2]
    assert r"\u003csub\u003e1" in figure and "&lt;2" in figure and "$" not in figure
    assert '"showSendToCloud": false' in figure


def test_axes_are_named_as_they_are_drawn(run):
    values, slopes = actcli.plot("relu", derivative=1, xlabel="input", ylabel="output").axes
    assert [axes.get_xlabel() for axes in (values, slopes)] == ["input", "input"]
    assert [axes.get_ylabel() for axes in (values, slopes)] == ["output", "f′(x)"]
    path = write("a.yaml", "data: [{x: [1, 2], y: [a, b], type: bar, orientation: h}]")
    (bars,) = actcli.plot(path, xlabel="score", ylabel="token").axes
    assert (bars.get_xlabel(), bars.get_ylabel()) == ("score", "token")
    assert "--xlabel has no effect" in run("check-monotonic", "relu", "--xlabel", "z").err


@pytest.mark.parametrize("count", [4, 12])
def test_no_other_curve_has_a_colour_like_a_sweeps(count):
    others = ["relu", "gelu", "tanh", "sigmoid", "abs", "sin"]
    data = {"x": [0, 1], "y": [0, 1]}
    lines = actcli.plot(others[0], "a*x", *others[1:], data, set={"a": range(count)}).axes[0].lines
    colours = {line.get_label(): np.array(to_rgb(line.get_color())) for line in lines}
    swept = [colours.pop(label) for label in list(colours) if label.startswith("a*x")]
    assert (len(swept), len(colours)) == (count, 7)
    assert min(np.linalg.norm(a - b) for a, b in product(swept, colours.values())) > 0.35
