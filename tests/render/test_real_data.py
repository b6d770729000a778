"""Figures of data with outliers, masks, gaps and many names."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from matplotlib.colors import to_rgb

import actcli
from actcli.api.plot import sketch
from actcli.figure import Figure, Panel, Series, View
from actcli.render import page, paper, terminal
from actcli.render.axes import SymLog
from actcli.render.labels import short_names, wrapped
from tests.conftest import write

NORMAL = np.random.default_rng(0).normal(size=(50, 40))


def panels(*subjects, **options):
    return sketch(*subjects, **options).drawing.as_viewed()


def assert_legible(canvas):
    canvas.draw_without_rendering()
    for axes in canvas.axes:
        box = axes.get_tightbbox()
        assert canvas.bbox.padded(1).contains(*box.min) and canvas.bbox.padded(1).contains(*box.max)
        for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
            boxes = [label.get_window_extent() for label in labels if label.get_text()]
            assert not any(a.overlaps(b) for a, b in itertools.pairwise(boxes))


@pytest.mark.parametrize("far", [2400, -3e38, -1e308])
def test_an_outlier_is_cut_off_and_named(far):
    (panel,) = panels("gelu", np.append(NORMAL, [far, np.nan]))
    assert max(map(abs, panel.x_limits)) < 6
    assert "1 cut off" in panel.remark and f"{far:.3g}" in panel.remark and "1 missing" in panel.remark


def test_a_histogram_counts_every_value_that_it_does_not_name():
    (whole,), (part,) = panels(NORMAL), panels(NORMAL, range=(0, 9))
    assert (whole.series[0].y.sum() / 2, whole.remark) == (NORMAL.size, "")
    assert part.series[0].y.sum() / 2 == (NORMAL >= 0).sum() and f"{(NORMAL < 0).sum():,} cut" in part.remark


@pytest.mark.parametrize("mask", [-np.inf, -3e38, -1e9, -1e4])
def test_attention_is_a_heat_map_without_its_mask(mask):
    seen = np.tri(8, dtype=bool)
    scores = np.where(seen, NORMAL[:8, :8], mask)
    logits, weights = (panel.heat for panel in panels("softmax", scores))
    expected = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
    assert np.array_equal(np.isnan(logits.values), ~seen) and logits.limits[0] > -5
    assert weights.values[seen] == pytest.approx(expected[seen]) and "masked" in weights.blank
    assert panels(scores)[0].heat and panels(expected)[0].heat


def test_each_head_has_a_panel_up_to_a_limit():
    found = sketch("softmax", NORMAL.reshape(1, 20, 10, 10))
    assert [panel.title for panel in found.drawing.panels][::15] == ["[0, 0]: softmax", "[0, 15]: softmax"]
    assert "first 16 of its 20" in found.notes[0]


def test_a_large_matrix_keeps_its_peaks():
    logits = np.zeros((700, 700))
    logits[601, 5] = 50
    heat = panels("softmax", logits)[1].heat
    assert heat.values.shape == (234, 234) and heat.values[200, 1] == pytest.approx(1)
    wide = panels("softmax", logits[600:602])[1]
    assert "5" in wide.heat.column_names and "of 700 columns" in wide.remark


def test_logits_far_from_zero_differ_visibly():
    axes = actcli.plot("softmax", x=[-58, -59.5, -60, -3e38]).axes[0]
    assert not axes.patches and -61 < axes.get_ylim()[0] < axes.get_ylim()[1] < -57


def test_the_options_of_the_y_axis_are_for_the_probabilities():
    logits, shares = panels("softmax", x=[-58, -70], logy=True, ylim=(1e-9, 1))
    assert (logits.y_scale, logits.y_limits, shares.y_scale) == ("linear", None, "log")


def test_a_sweep_runs_along_a_ramp_in_the_order_of_its_values():
    values = [3, 1, 2, *range(4, 21)]
    lines = actcli.plot("elu", set={"alpha": values}).axes[0].lines
    lightness = [np.dot(to_rgb(line.get_color()), (0.3, 0.59, 0.11)) for line in lines]
    assert np.array_equal(np.argsort(lightness), np.argsort(values)) and len(set(lightness)) == 20


def test_titled_blocks_have_their_own_panels_and_axes():
    block = "```plotly\ndata: [{x: [1, 100], y: [1, 4]}]\nlayout: %s\n```\n"
    path = write("a.md", block % "{title: Values}" + block % "{title: Slopes, xaxis: {type: log}}")
    canvas = actcli.plot(path)
    assert [(a.get_title(), a.get_xscale()) for a in canvas.axes] == [("Values", "linear"), ("Slopes", "log")]
    assert canvas.get_suptitle() == ""


def test_a_gap_breaks_the_line_and_is_reported():
    canvas = actcli.plot(write("a.yaml", "data: [{mode: lines, y: [1, 2, null, 4, null, 5, 6]}]"))
    assert canvas.axes[0].lines[0].get_markevery() == [3] and "2 missing" in canvas.notes[0]


def test_a_logarithmic_axis_says_what_it_hides():
    assert "0 or less" in panels("relu", logy=True)[0].remark
    with pytest.raises(actcli.Error, match="nothing"):
        sketch("-exp(x)", logy=True)


def test_the_largest_floats_are_drawn_or_refused():
    with pytest.raises(actcli.Error, match="y axis"):
        actcli.plot("exp", range=(0, 709.7))
    lo, hi = actcli.plot("exp", range=(-700, 709), logy=True).axes[0].get_ylim()
    assert lo < 1e-300 and hi > 1e307


def test_wide_numbers_in_narrow_panels_do_not_collide():
    assert_legible(actcli.plot("relu", "tanh", "abs", "exp(x/9999)", grid=True, range=(-12500, -12499)))
    assert_legible(actcli.plot("exp", logx=True, logy=True, range=(2, 7), size=(2, 2)))


def test_titles_break_between_words_and_keep_their_end():
    name = "model.layers.11.post_attention_norm"
    assert wrapped(name, 20) == "model.layers.11.\npost_attention_norm"
    assert wrapped("softmax[temperature=0.5]", 18) == "softmax\n[temperature=0.5]"
    assert wrapped("a b c d e", 1, 2) == "a\n…e"
    assert short_names([name, name.replace("11", "12")], 9) == (["11", "12"], name.replace("11", "*"))
    assert short_names([" the", "the", "\n"], 9)[0] == ["' the'", "the", "\\n"]


def test_a_symmetric_logarithm_spans_every_float():
    x = np.array([-1.7e308, -1, -5e-324, 0, 1e-300, 1e5])
    scale = SymLog.of(Panel([Series("", x, x)]), "x")
    assert (np.diff(scale.place(x)) > 0).all() and scale.value(scale.place(x)) == pytest.approx(x, 1e-9, 0)


def test_every_back_end_draws_every_kind_of_panel():
    x, sizes = np.arange(150.0), np.geomspace(1e-45, 3e38, 50)
    names = [f"model.layers.{place}.mlp" for place in range(150)]
    kinds = [
        Panel([Series("", x, x / 150, "markers", spread=x / 900)], categories=names, horizontal=True),
        Panel([Series("", np.append(-sizes, sizes), np.tile(sizes, 2))], x_scale="symlog", y_scale="symlog"),
        panels("softmax", NORMAL[:4, :4])[1],
    ]
    figure = Figure(kinds, 3, View(size=(7, 3)))
    assert_legible(paper.canvas_of(figure))
    with open("f.html", "wb") as out:
        assert page.draw(figure, out) == []
    assert "model.layers.149.mlp" in Path("f.html").read_text()
    assert all(part in terminal.draw(figure, 80, False) for part in ("0.5 ± 0.0833", "signed decades", "█"))


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (["a.yaml", "-d"], "-d"),
        (["a.yaml", "--dtype", "float16"], "--dtype"),
        (["a.yaml", "--x", "1"], "--x"),
        (["relu", "--dpi", 90], "--dpi"),
        (["relu", "--size", 3, 3], "--size"),
        (["relu", "--points", 11], "--points"),
        (["relu", "--saturation", 0.1], "--saturation"),
        (["relu", "--dpi", 90, "-o", "f.html"], "--dpi"),
        (["relu", "--dpi", 90, "-o", "f.svg"], "--dpi"),
        (["softmax", "--x", "1,2", "--logx"], "--logx"),
        (["softmax", "a.yaml", "--range", 0, 1], "--range"),
    ],
)
def test_an_option_with_no_effect_is_reported(run, arguments, flag):
    write("a.yaml", "data: [{x: [1, 2], y: [1, 4]}]")
    assert f"{flag} has no effect" in run("plot", *arguments).err


def test_bars_in_a_terminal_can_be_logarithmic(run):
    path = write("a.yaml", "data: [{x: [a, b, c], y: [1, 10, 100]}]")
    lengths = [line.count("█") for line in run("plot", path, "--logy").out.splitlines() if "│" in line]
    assert lengths == pytest.approx(np.array([1, 2, 3]) * lengths[2] / 3, abs=1)


def test_a_stack_of_matrices_shares_one_scale_and_its_labels():
    logits = np.random.default_rng(0).normal(size=(4, 6, 6)) * np.arange(1, 5)[:, None, None]
    panels = actcli.plot("softmax", logits).axes
    largest = (np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)).max()
    assert [axes.images[0].get_clim() for axes in panels] == [pytest.approx((0, largest))] * 4
    assert [bool(axes.images[0].colorbar) for axes in panels] == [False, True, False, True]
    labels = [(axes.get_xlabel(), axes.get_ylabel()) for axes in panels]
    assert labels == [("", "row"), ("", ""), ("column", "row"), ("column", "")]


def test_a_panel_may_say_where_its_symlog_axis_turns_linear():
    sizes = np.geomspace(1e-9, 255, 50)
    assert SymLog.of(Panel([Series("", sizes, sizes)], y_linear_below=1), "y") == (0, 1)


def test_histograms_of_layers_share_an_axis():
    inputs = np.random.default_rng(0).normal(size=(50, 8))
    narrow, wide = actcli.plot("relu", {"a": inputs, "b": 5 * inputs}).axes
    assert narrow.get_xlim() == wide.get_xlim() and wide.get_xlim()[1] > 10
