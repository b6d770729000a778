import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread

from actcli.render import paper, terminal
from tests.conftest import DATA, ROOT, write

NASTY = "_$\\frac{$ </script><b>bold</b><img src=x onerror=alert(1)>"
TITLE = NASTY.replace("$", r"\$")  # typed, so its dollar signs would start math


@pytest.fixture
def figure(run, monkeypatch):
    def figure(*arguments):
        drawn = []
        monkeypatch.setattr(paper, "draw", lambda figure, *_: drawn.append(figure) or [])
        assert run(*arguments, "-o", "f.png").status in (0, 1)
        return drawn[0]

    return figure


def segments(series):
    drawn = np.isfinite(series.y[1:] + series.y[:-1])
    return series.x[:-1][drawn], series.x[1:][drawn]


@pytest.mark.parametrize(
    ("extension", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF"), ("html", b"<!DOC")]
)
def test_the_same_command_gives_the_same_bytes(run, extension, start):
    for name in "ab":
        assert run("plot", "relu", "gelu", "-d", "--title", TITLE, "-o", f"{name}.{extension}").status == 0
    content = Path(f"a.{extension}").read_bytes()
    assert content.startswith(start) and content == Path(f"b.{extension}").read_bytes()
    assert extension != "pdf" or (
        b"/FontFile2" in content and b"/Type3" not in content and b"CreationDate" not in content
    )


@pytest.mark.parametrize(
    ("formula", "places"),
    [
        ("floor(x+0.013)", [0.987]),
        ("1/(x-0.013)", [0.013]),
        ("1/(x-0.013)**2", [0.013]),
        ("tan(x)", [np.pi / 2]),
        ("sign(x)", [1e-30]),
    ],
)
def test_no_line_crosses_a_jump_or_a_pole(figure, formula, places):
    (panel,) = figure("plot", formula).panels
    starts, ends = segments(panel.series[0])
    assert not any(((starts < place) & (place < ends)).any() for place in places)
    assert (ends - starts).sum() == pytest.approx(10, rel=1e-6)
    assert (
        panel.y_limits is None
        if formula.startswith(("floor", "sign"))
        else max(map(abs, panel.y_limits)) < 30
    )


def test_kinks_are_sharp_and_narrow_features_show(figure):
    kink, spike, steep = (
        figure("plot", "abs(x-0.0123)", "exp(-((x-1.2345)/1e-7)**2)", "tanh(1e6*x)").panels[0].series
    )
    assert kink.y.min() < 1e-15 and spike.y.max() == pytest.approx(1)
    assert np.isfinite(steep.y).all()


def test_traces_honour_their_keys(figure):
    path = write(
        "a.yaml",
        "data: [{name: a, mode: markers, y: [1, 2]}, {type: bar, y: [1, null]}]\n"
        "layout: {title: T, xaxis: {title: {text: in}}}",
    )
    drawn = figure("plot", path, "relu")
    assert [(s.label, s.kind) for s in drawn.panels[0].series] == [
        ("relu", "line"),
        ("a", "markers"),
        ("trace 2", "bars"),
    ]
    assert (drawn.view.title, drawn.panels[0].x_label) == ("T", "in")
    assert figure("plot", DATA / "inputs/labels.yaml").panels[0].categories == ["cat", "dog", "no"]


@pytest.mark.parametrize("shuffled", [False, True])
def test_thinning_keeps_a_single_spike(figure, shuffled):
    x, y = np.arange(400_000.0), np.zeros(400_000)
    y[123_457] = 9
    np.savez("a.npz", x=np.random.default_rng(0).permutation(x) if shuffled else x, y=y)
    (series,) = figure("plot", "a.npz").panels[0].series
    assert len(series.x) < 5000 and series.y.max() == 9


def test_recorded_inputs_shade_the_saturated_regions(figure):
    np.save("a.npy", np.linspace(-10, 10, 600).reshape(-1, 3))
    (panel,) = figure("plot", "tanh", "a.npy").panels
    edge = np.arccosh(1000**0.5)
    assert np.ravel(panel.shade.ranges) == pytest.approx([-10, -edge, edge, 10], abs=0.01)


def test_many_logits_stay_readable(figure):
    np.save("a.npy", np.arange(50_000.0) / 1000)
    logits, *groups = figure("plot", "softmax", "a.npy", "--set", "temperature=1,2").panels
    assert (logits.categories[0], len(groups), groups[0].categories[-1]) == ("49999", 2, "the rest")
    assert groups[1].series[0].y.sum() == pytest.approx(1) and "entropy" in groups[1].title


def test_a_level_interval_is_drawn_without_a_step(run):
    assert run("plot", "relu", "--range", -5, 0.5, "--ylim", -1.003, 1, "-o", "f.png").status == 0
    pixels = imread("f.png")
    height, width, _ = pixels.shape
    level = pixels[: int(0.85 * height), int(0.2 * width) : int(0.85 * width)]  # above the legend
    blueness = level[..., 2] - level[..., 0]
    assert blueness.max() > 0.5 and np.ptp(blueness, axis=1).max() < 0.1


def test_a_check_shades_and_marks(figure):
    (panel,) = figure("check-monotonic", DATA / "inputs/prose.txt").panels
    assert panel.shade.ranges == [(-1, 0)]
    assert {s.kind: s.x.tolist() for s in panel.series[1:]} == {"turns": [0], "level": [-1, 1]}


@pytest.mark.parametrize("formula", ["mish(x)+0.1*x", "silu(x)+0.099*x", "x**3-x"])
def test_a_check_frames_both_turns_so_that_the_dip_shows(figure, formula):
    curve, turns, _ = figure("check-monotonic", formula).panels[0].series
    assert len(turns.x) == 2 and np.ptp(turns.y) > np.ptp(curve.y) / 10


def test_compare_draws_the_error(figure):
    (series,) = figure("compare", "x+x**2", "--against", "identity").panels[0].series
    assert series.y == pytest.approx(series.x**2)


def test_legend_and_labels_stay_inside_and_off_the_data(figure):
    names = [f"{'long label ' * (i % 6)}{i}={i}*tanh(x)" for i in range(12)]
    canvas = paper.canvas_of(figure("plot", *names, "-dd", "--title", TITLE))
    canvas.draw_without_rendering()
    legend = canvas.legends[0].get_window_extent()
    assert not any(legend.overlaps(axes.get_tightbbox()) for axes in canvas.axes)
    assert legend.x0 >= 0 and legend.x1 <= canvas.bbox.width
    assert (
        len({(line.get_color(), line._unscaled_dash_pattern[1]) for line in canvas.legends[0].get_lines()})
        == 12
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ["exp", "--logy", "--logx", "--size", 3, 2, "--dpi", 50],
        ["log(-1-x*x)", "0*x", "--ylim", -1, 1],
        ["relu", "tanh", "-d", "--grid", "--x", "1,nan,inf"],
        ["gelu", "--dtype", "float8_e4m3fn"],
        ["exp", "--range", "-1e300", "1e300"],
        ["softmax", "log_softmax", "--x", "1,-inf", "-d"],
        [DATA / "inputs/no-header.csv"],
    ],
)
def test_awkward_figures_are_drawn_by_every_back_end(run, arguments):
    assert [
        run("plot", *arguments, *output).status for output in ([], ["-o", "f.svg"], ["-o", "f.html"])
    ] == [0, 0, 0]


def test_in_a_pipe_curves_differ_without_colour(run):
    outcome = run("plot", "relu", "sin")
    assert "\x1b" not in outcome.out and "*** relu" in outcome.out and "ooo sin" in outcome.out
    assert outcome.out.count("*") > 20 and "-o" in outcome.err


def test_the_gallery_has_the_catalogue(figure):
    drawn = figure("plot", "--grid")
    assert {"relu", "mish", "bent_identity"} <= {panel.title for panel in drawn.panels}
    assert "bent_identity" in terminal.draw(drawn, 80, False)


def test_html_without_plotly_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.subplots", None)
    assert run("plot", "relu", "-o", "f.html").is_refusal("pip install")
    assert os.listdir() == []


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_draws_offline_and_keeps_names_as_text(run):
    path = write("a.yaml", f"data: [{{name: '{NASTY}', y: [1, 2]}}]")
    assert run("plot", path, ROOT / "sample_configs/vee.yaml", "--title", TITLE, "-o", "f.html").status == 0
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --user-data-dir=profile --dump-dom"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page = subprocess.run(
        ["chromium", *flags.split(), Path("f.html").resolve().as_uri()], capture_output=True, timeout=90
    )
    drawn = re.sub(
        r"<script.*?</script>|data-unformatted=\"[^\"]*\"", "", page.stdout.decode(), flags=re.DOTALL
    )
    assert drawn.count('class="js-line"') >= 3 and "&lt;b&gt;bold" in drawn and "<img" not in drawn
    assert not re.search(r"<script[^>]* src=", Path("f.html").read_text())


def test_an_empty_figure_is_refused(run):
    assert run("plot", "log(-1-x*x)", "-o", "f.png").is_refusal("nothing has a finite value")
