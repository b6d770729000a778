import json
import math
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import mpmath
import numpy as np
import pytest
from scipy import special

import actcli
from actcli.compute.fit import minimax
from actcli.compute.fit.approximation import Fitter
from tests.conftest import DATA, write

PROBLEMS = json.loads((DATA / "fits.json").read_text())
EXACT = {
    "tanh": np.tanh,
    "sigmoid": special.expit,
    "gelu": lambda x: x * special.ndtr(x),
    "silu": lambda x: x * special.expit(x),
}
TYPES = {"float32": np.float32, "float16": np.float16, "bfloat16": ml_dtypes.bfloat16}


def sampled(found, x):
    """The formula's values by Python's own arithmetic."""
    formula = eval(f"lambda x: {found.formula}", {"tanh": math.tanh, "sigmoid": special.expit})
    return np.array([formula(value) for value in x.tolist()])


@pytest.fixture
def no_sweep(monkeypatch):
    """Measures the rounding on a sliver of the range, since all of float32 takes seconds."""

    def compare(*subjects, dtype, range, **options):
        return actcli.compare(*subjects, dtype=dtype, range=(0.5, 0.501) if dtype else range, **options)

    monkeypatch.setattr("actcli.api.fit.compare", compare)


@pytest.mark.parametrize("problem", PROBLEMS, ids=lambda problem: problem["id"])
def test_it_is_level_with_the_best_tools(problem, no_sweep):
    keywords = {key: problem.get(key) for key in ("form", "degree", "segments", "range", "error", "dtype")}
    found = actcli.fit(problem["function"], **keywords).require()
    error = getattr(found, f"max_{problem['error']}_error")
    assert error <= problem["at_most"] and found.converged
    x = np.linspace(*problem["range"] or (-12, 12), 20_000)
    x, true = x[x != 0], EXACT[problem["function"]](x[x != 0])
    errors = abs(sampled(found, x) - true) / (abs(true) if problem["error"] == "rel" else 1)
    assert 0.99 * error <= errors.max() <= error * (1 + 1e-6)
    if problem["dtype"]:
        assert all(float(TYPES[problem["dtype"]](value)) == value for value in found.parameters.values())


def test_the_formula_in_a_csv_can_be_pasted(run):
    (record,) = run("fit", "tanh", "--degree", "3").rows
    assert run("eval", f"f={record['formula']}", "--x", "-50,0,50").column("f") == [-1, 0, 1]


def test_known_best_approximations():
    parabola = actcli.fit("abs", degree=2, range=(-1, 1))
    assert parabola.parameters == pytest.approx({"p0": 1 / 8, "p2": 1}, abs=1e-4)
    # Chebyshev: the nearest polynomial of lower degree is 2**(1 - n) from x**n.
    assert actcli.fit("x**7", degree=6, range=(-1, 1)).max_abs_error == pytest.approx(2**-6, rel=1e-3)
    # A line is width**2/8 from x**2, so equal pieces are best.
    pieces = actcli.fit("x**2", segments=4, range=(0, 2))
    assert pieces.max_abs_error == pytest.approx(1 / 32, rel=2e-3)
    assert [pieces.parameters[f"x{place}"] for place in (1, 2, 3)] == pytest.approx([0.5, 1, 1.5], abs=2e-3)


def test_the_formula_has_every_digit_of_its_constants():
    found = actcli.fit("exp", degree=3, range=(0, "0.01"), dtype="float16")
    assert all(Fraction(value) == Fraction(np.float16(value).item()) for value in found.parameters.values())
    again = actcli.compare(found.formula, against="exp", range=(0, "0.01"))
    rounded = actcli.compare(found.formula, against="exp", range=(0, "0.01"), dtype="float16")
    assert (again.max_abs_error, again.at) == (found.max_abs_error, found.at)
    assert (rounded.max_abs_error, rounded.max_ulp) == (found.rounded_abs_error, found.max_ulp)


def test_float64_constants_go_below_float64s_own_noise():
    found = actcli.fit("exp", degree=11, range=(-0.35, 0.35), error="rel", dtype="float64")
    constants = [mpmath.mpf(value) for value in found.parameters.values()]
    x = mpmath.mpf(found.rel_at)
    error = abs(sum(constant * x**power for power, constant in enumerate(constants)) / mpmath.exp(x) - 1)
    assert float(error) == pytest.approx(found.max_rel_error, rel=1e-6, abs=0) and error < 2e-17
    assert found.basis == "samples"


@pytest.mark.parametrize(
    ("function", "keywords", "names"),
    [
        ("tanh", {"degree": "5/4"}, "p1 p3 p5 q2 q4"),
        ("sigmoid", {"degree": 4}, "p1 p3"),
        ("gelu", {"degree": (4, 2)}, "p2 p4 q2"),
        ("gelu", {"degree": 4, "range": (-3, 3)}, "p0 p2 p4"),
        ("softplus", {"degree": 2}, "p0 p2"),
        ("tanh", {"degree": 2, "range": (0, 2)}, "p0 p1 p2"),
        ("tanhshrink", {"degree": 5, "range": (-1, 1), "error": "rel"}, "p3 p5"),
        ("mish", {"degree": "1/1"}, "p0 p1 q1"),
    ],
)
def test_symmetries_and_zeros_decide_the_terms(function, keywords, names):
    assert list(actcli.fit(function, **keywords).require().parameters) == names.split()


@pytest.mark.parametrize("function", EXACT)
@pytest.mark.parametrize("shape", [{"degree": "7/6"}, {"segments": 6, "degree": 3}], ids=str)
def test_with_no_range_it_holds_on_the_whole_line(function, shape):
    found = actcli.fit(function, **shape).require()
    x = np.concatenate([np.linspace(-20, 20, 4001), [-1e300, -1e6, 1e6, 1e300]])
    assert abs(sampled(found, x) - EXACT[function](x)).max() <= found.max_abs_error * 1.000001 < 1e-3


@pytest.mark.parametrize("degree", ["3/2", "5/4", "7/6"])
def test_a_ratio_never_passes_the_asymptote(degree):
    assert actcli.fit("tanh", degree=degree).verdict == "non-decreasing"


def test_a_form_is_clamped_only_if_it_must_be():
    assert "if" not in actcli.fit("tanh", form="x/sqrt(a + b*x**2)").formula
    assert actcli.fit("tanh", form="a*x + b*x**3").formula.startswith("(-1 if x < -1.9")
    assert actcli.fit("exp", degree="2/2", range=("-inf", 0)).formula.count("if") == 1


def test_set_fixes_a_constant_and_start_picks_a_minimum():
    assert list(actcli.fit("gelu", form="x*sigmoid(a*x + b*x**3)", set={"b": 0.07}).parameters) == ["a"]
    assert actcli.fit("elu", form="a*x", set={"alpha": 0}, range=(-1, 0)).max_abs_error == 0
    wave = actcli.fit("sin(40*x)", form="sin(w*x)", start={"w": 39.5}, range=(0, 3))
    assert wave.parameters == {"w": 40}


def test_a_ratio_whose_constants_can_all_be_scaled():
    scalable = actcli.fit("tanh", form="x*(a + b*x**2)/(c + d*x**2)", range=(-3, 3))
    fixed = actcli.fit("tanh", degree="3/2", range=(-3, 3))
    assert scalable.max_abs_error == pytest.approx(fixed.max_abs_error, rel=1e-3)


@pytest.mark.parametrize("function", ["relu6", "hardshrink", "step"])
def test_segments_find_kinks_and_jumps(function):
    assert actcli.fit(function, segments=4, range=(-7, 8)).max_abs_error == 0


def test_a_formula_too_long_for_the_formula_language_is_still_read(monkeypatch):
    monkeypatch.setattr("actcli.caps.FORMULA_LENGTH", 100)
    found = actcli.fit("exp", segments=4, degree=3, range=(0, 1)).require()
    assert actcli.function(found.formula)(0.5) == pytest.approx(math.exp(0.5), abs=found.max_abs_error)


def test_a_tolerance_alone_finds_the_cheapest():
    found = actcli.fit("tanh", tolerance=1e-3).require()
    assert found.max_abs_error <= 1e-3
    for degree in ("1", "3", "5", "7", "1/2", "3/2", "5/2", "1/4", "3/4", "1/6"):
        other = actcli.fit("tanh", degree=degree)
        assert other.operations >= found.operations or other.max_abs_error > 1e-3


def test_with_a_format_the_tolerance_is_for_the_kernel_too(run):
    assert actcli.fit("sigmoid", tolerance=2e-3, dtype="float16").require().rounded_abs_error <= 2e-3
    outcome = run("fit", "exp", "--degree", 4, "--range", 0, 1, "--dtype", "float16", "--tolerance", 5e-4)
    assert outcome.status == 1 and "once its steps are rounded" in outcome.err


def test_statuses(run):
    missed = run("fit", "abs", "--range", -1, 1, "--tolerance", 1e-9, "--format", "json")
    assert missed.status == 1 and "No fit was found" in missed.err
    assert missed.json()[0]["max_abs_error"] < 1e-3
    assert run("fit", "tanh", "--degree", 3, "--tolerance", 0.1).status == 0
    assert run("fit", "tanh", "--degree", 3, "--tolerance", 0.01).status == 1
    unproved = run("fit", "tanh", "--degree", 3, "--budget", 0, "--format", "json")
    assert unproved.status == 3 and "max_abs_error" in unproved.json()[0]["unproved"]
    modelled = run("fit", "gelu", "--form", "x*sigmoid(a*x)", "--dtype", "float16", "--tolerance", 0.1)
    assert modelled.status == 3 and "--run" in modelled.err


def test_a_fit_that_does_not_converge_says_so(monkeypatch):
    monkeypatch.setattr(minimax, "_MOST_STEPS", 0)
    found = actcli.fit("exp", degree=3, range=(0, 1))
    assert not found.converged and "did not converge" in found.notes[0]


def test_a_slope_that_the_format_cannot_hold_is_explained():
    found = actcli.fit("selu", degree=2, dtype="float16")
    assert found.max_abs_error == math.inf and "slope" in found.notes[0]


def test_results_do_not_vary(run):
    arguments = (
        "fit",
        "mish",
        "--form",
        "x*sigmoid(a*x + b)",
        "--dtype",
        "bfloat16",
        "--range",
        -3,
        3,
        "--format",
        "json",
    )
    assert run(*arguments).out == run(*arguments).out


def test_the_report_leads_with_the_error_and_fits_a_terminal():
    lines = str(actcli.fit("tanh", degree="5/4", error="rel", dtype="float16")).splitlines()
    assert lines[0].startswith("tanh: largest relative error") and max(map(len, lines)) <= 100


def test_the_figure(run):
    assert run("fit", "gelu", "--degree", "4/2", "--dtype", "float16", "-o", "error.svg").status == 0
    found = actcli.fit("exp", degree=2, range=(0, 1), error="rel", figure=True)
    (curve,) = found.drawing.panels[0].series
    assert abs(curve.y).max() == pytest.approx(found.max_rel_error, rel=1e-3)
    (even,) = actcli.fit("tanh", degree=3, error="rel", figure=True).drawing.panels[0].series
    assert even.y == pytest.approx(even.y[::-1], abs=1e-12)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("tanh", "no shape"),
        ("tanh --form x/2", "no free constant"),
        ("tanh --form a*x --set a=1", "no free constant"),
        ("tanh --form a*x --degree 3", "does not go with"),
        ("tanh --form a*x --start b=1", "--start cannot be 'b'"),
        ("tanh --form a*x --start a=big", "finite number"),
        ("tanh --degree 3 --start a=1", "--form"),
        ("tanh --degree 3.5", "13/6"),
        ("tanh --degree 1000", "up to 40"),
        ("tanh --degree 0", "no constant"),
        ("tanh --segments 0", "--segments"),
        ("tanh --segments 4 --degree 1/1", "polynomials"),
        ("tanh --tolerance 0", "positive"),
        ("tanh gelu --degree 3", "one function"),
        ("softmax --degree 3", "vector"),
        ("1/x --degree 3 --range -1 1", "pole"),
        ("log(x) --degree 3 --range -1 1", "no value"),
        ("cos(x) --degree 3 --range 0 2 --error rel", "is 0 at x = 1.5708"),
        ("(x-0.3)**2 --degree 1 --range 0 2 --error rel", "is 0 at x = 0.3"),
        ("x*log(x+2) --degree 4 --range -1.5 1 --error rel", "is 0 at x = -1 "),
        ("acos(x) --degree 4 --range 0 1 --error rel", "is 0 at x = 1 "),
        ("log(x/257) --degree 4 --range 200 300 --error rel --dtype bfloat16", "is 0 at x = 257 "),
        ("tanh --form 1+a*x --range -1 1 --error rel", "is 0 at x = 0"),
        ("sigmoid --degree 3 --error rel", "tends to 0"),
        ("exp --degree 3", "no asymptote"),
        ("relu --degree 3", "its own asymptotes"),
        ("exp --degree 3 --range 0 20 --dtype float16", "too large for float16"),
        ("tanh --form a/(x-0.3) --range -1 1", "pole"),
        ("tanh --form log(-1-a*a-x*x) --range 0 1", "did not converge"),
        ("tanh --degree 3 --dtype float8_e5m2 -o k.c", "C has no"),
    ],
)
def test_refusals(run, arguments, words):
    assert run("fit", *arguments.split()).is_refusal(words)


def test_a_file_gives_the_function_and_the_range(run):
    (row,) = run("fit", write("a.yaml", "activations: [abs]\nrange: [-1, 1]"), "--degree", 2).rows
    assert float(row["max_abs_error"]) == pytest.approx(0.125, rel=1e-3)


@pytest.mark.parametrize(
    ("function", "keywords", "verdict"),
    [
        ("tanh", {"segments": 16, "range": (-8, 8)}, "increasing"),
        ("sigmoid", {"segments": 8}, "non-decreasing"),
        ("softplus", {"segments": 8, "dtype": "bfloat16"}, "non-decreasing"),
        ("exp(-x)", {"segments": 6, "range": (-4, 4), "error": "rel"}, "decreasing"),
    ],
)
def test_lines_keep_a_functions_direction(function, keywords, verdict):
    assert actcli.fit(function, **keywords).verdict == verdict


def test_lines_meet_where_the_function_bends_one_way():
    found = actcli.fit("exp", segments=5, range=(-2, 3))
    edges = np.array([found.parameters[f"x{place}"] for place in range(1, 5)])
    assert sampled(found, edges - 1e-13) == pytest.approx(sampled(found, edges + 1e-13), abs=1e-11)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_segments_of_a_sigmoid_stay_within_its_limits(degree):
    found = actcli.fit("sigmoid", segments=6, degree=degree, dtype="float16")
    x = np.linspace(-12, 12, 10_000).astype(np.float16)
    y = actcli.evaluate(f"f={found.formula}", x=x, dtype="float16").f
    assert (y.min(), y.max()) == (0, 1)


def test_a_range_far_from_0_is_fitted_about_its_centre():
    far = actcli.fit("sin(x - 1000)", degree=12, range=(1000, 1003)).require()
    near = actcli.fit("sin(x)", degree=12, range=(0, 3))
    assert far.max_abs_error == pytest.approx(near.max_abs_error, rel=0.01)
    assert far.parameters["centre"] == 1001.5 and far.parameters["p0"] == pytest.approx(math.sin(1.5))
    assert actcli.fit("exp", degree=4, range=(10, 11), error="rel", dtype="float16").max_ulp < 3


@pytest.mark.parametrize(
    ("function", "exact", "ends", "zero", "order"),
    [
        ("log", np.log, (0.75, 1.5), 1, 1),
        ("log2", np.log2, (1, 2), 1, 1),
        ("tanh(x + 2.5)", lambda x: np.tanh(x + 2.5), (-3, 0.5), -2.5, 1),
        ("log(x/100)**2", lambda x: np.log(x / 100) ** 2, (90, 120), 100, 2),
    ],
)
def test_a_relative_error_is_fitted_about_the_zero(function, exact, ends, zero, order):
    found = actcli.fit(function, degree=5, range=ends, error="rel").require()
    assert found.parameters.keys() == {"centre", *(f"p{power}" for power in range(order, 6))}
    assert found.parameters["centre"] == zero
    x = np.linspace(*ends, 20_001)
    x = x[abs(x - zero) > 1e-9]
    errors = sampled(found, x) / exact(x) - 1
    assert abs(errors).max() == pytest.approx(found.max_rel_error, rel=0.01)
    # By Chebyshev's theorem, the best fit peaks with alternating signs once more than it has constants.
    peak_signs = np.sign(errors[abs(errors) > 0.99 * found.max_rel_error])
    assert np.count_nonzero(np.diff(peak_signs)) >= 6 - order


def test_a_function_that_is_flat_near_0_is_not_taken_for_symmetric():
    moved, plain = actcli.fit("tanh(x - 100)", degree="3/2"), actcli.fit("tanh", degree="3/2")
    assert moved.max_abs_error == pytest.approx(plain.max_abs_error, rel=0.02)
    assert "p0" in actcli.fit("x + relu(0.1 - abs(x - 2))", degree=1, range=(-4, 4)).parameters


def test_a_ratio_whose_least_squares_has_a_pole_still_beats_a_lower_degree():
    lower, higher = (actcli.fit("hardswish", degree=degree, range=(-5, 4)) for degree in ("3/2", "3/3"))
    assert higher.max_abs_error <= 1.001 * lower.max_abs_error


def test_the_code_of_a_form_has_no_step_that_the_formula_lacks():
    found = actcli.fit("tanh", form="x/sqrt(a + b*x**2)")  # it tends to 1.03
    module = {}
    exec(found.code("kernel.py"), module)
    x = np.geomspace(1, 1e150, 1000)
    a, b = found.parameters.values()
    assert module["kernel"](x) == pytest.approx(x / np.sqrt(a + b * x**2), rel=1e-14)
    assert module["kernel"]([-np.inf, 1e300]) == pytest.approx([-(b**-0.5), b**-0.5])


def test_code_that_overflows_is_explained():
    assert "overflows" in actcli.fit("tanh", degree=5, range=(-1e5, 1e5), dtype="float16").notes[0]


def test_a_relative_error_with_no_zero_in_the_range():
    found = actcli.fit("silu", form="x*sigmoid(a*x)", range=(1, 2), error="rel")
    assert found.parameters == {"a": 1}


def test_a_tolerance_finer_than_the_format_gives_a_fit_near_its_precision():
    found = actcli.fit("elu", tolerance=1e-6, range=(-2, 0), dtype="float16")
    assert found.shortfalls() and found.rounded_abs_error < 3 * 2**-11  # a ULP below 1


def test_subnormal_results_do_not_count_against_a_relative_tolerance():
    found = actcli.fit("erf", tolerance=3e-3, error="rel", range=(-1, 1), dtype="float16").require()
    assert found.operations <= actcli.fit("erf", degree=5, range=(-1, 1)).operations


def test_a_degree_that_fails_does_not_end_the_search(monkeypatch):
    by_degree = Fitter.by_degree

    def failing(fitter, degree):
        if degree == (5, 2):  # the cheapest
            raise actcli.Error("it did not converge.", "Try another.")
        return by_degree(fitter, degree)

    monkeypatch.setattr(Fitter, "by_degree", failing)
    assert actcli.fit("tanh", tolerance=1e-3).require().max_abs_error <= 1e-3


def test_a_table_for_a_paper_names_the_shape(run):
    run("fit", "abs", "--degree", 2, "--range", -1, 1, "-o", "fit.tex")
    out = Path("fit.tex").read_text()
    assert "a polynomial of degree 2" in out and "$0.125$" in out and "max abs error" in out


def test_a_name_that_is_taken_is_pointed_out(run):
    assert "tanh_fit" in run("fit", "tanh", "--degree", 3, "-o", "tanh.c").err
    assert not run("fit", "tanh", "--degree", 3, "-o", "my_tanh.c").err
