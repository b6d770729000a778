import math

import mpmath as mp
import pytest

import actcli
from actcli.compute.describe import properties
from actcli.frontends.formula.catalogue import ROWS
from tests import reference


def describe(run, *arguments):
    (found,) = run("describe", *arguments, "--format", "json").json()
    return found


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (
            "relu",
            {
                "limit_left": 0,
                "max": "inf",
                "min_slope": 0,
                "max_slope": 1,
                "gain": 2**0.5,
                "gradient_factor": 1,
            },
        ),
        ("leaky_relu(negative_slope=0.2)", {"gain": (2 / 1.04) ** 0.5, "gradient_factor": 1, "min": "-inf"}),
        ("sigmoid", {"min": 0, "max": 1, "min_slope": 0, "max_slope": 0.25, "verdict": "increasing"}),
        ("hardswish", {"min": -0.375, "min_slope": -0.5, "max_slope": 1.5}),
        ("sin", {"limit_right": "nan", "min": -1, "max_slope": 1, "gain": (2 / (1 - math.exp(-2))) ** 0.5}),
        ("x*exp(-x**2/2)", {"max": math.exp(-0.5), "min_slope": -2 * math.exp(-1.5), "max_slope": 1}),
        ("sign(x)*sqrt(abs(x))", {"min_slope": 0, "max_slope": "inf", "gain": (math.pi / 2) ** 0.25}),
        ("exp", {"gain": 1 / math.e, "gradient_factor": 1}),
    ],
)
def test_figures(run, formula, expected):
    found = describe(run, formula)
    for key, value in expected.items():
        assert found[key] == (value if isinstance(value, str) else pytest.approx(value, rel=1e-12)), key
    assert not set(found["unproved"]) & set(expected)


@pytest.mark.parametrize(
    ("formula", "kinks"),
    [
        ("relu6", [0, 6]),
        ("elu", []),
        ("selu", [0]),
        ("relu2", []),
        ("softsign", []),
        ("step", [0]),
        ("floor(x)+relu(x-floor(x))", []),
        ("x+clip(floor(x-100),0,3)", [101, 102, 103]),
        ("abs(x*x-2)", [-(2**0.5), 2**0.5]),
    ],
)
def test_kinks(run, formula, kinks):
    assert describe(run, formula)["kinks"] == pytest.approx(kinks, rel=1e-15)


@pytest.mark.parametrize("name", ["gelu", "tanh", "hardtanh"])
def test_gain_and_gradient_factor(run, name):
    function = reference.CATALOGUE[name]
    with mp.workdps(20):
        power, slope_power = (
            mp.quad(lambda z, n=order: mp.diff(function, z, n) ** 2 * mp.npdf(z), [-12, -4, -1, 1, 4, 12])
            for order in (0, 1)
        )
    found = describe(run, name)
    assert (found["gain"], found["gradient_factor"]) == pytest.approx(
        (float(power**-0.5), float(slope_power / power)), rel=1e-11
    )


def test_the_report_marks_what_is_not_proved_and_states_its_assumption(run):
    assert "at least 1.9" in run("describe", "sin(x)+sin(sqrt(2)*x)").out
    report = run("describe", "sin", "--depth", 10).out
    assert f"After 10 layers, a gradient's mean square is multiplied by {math.tanh(1) ** -10:.3g}" in report
    assert "N(0, 1)" in report and "cos(x)" in report


def test_the_whole_catalogue(run):
    names = [row.name for row in ROWS]
    assert [row["function"] for row in run("describe", "--format", "csv").rows] == names
    found = run("describe", *(name for name in names if name != "threshold"), "--format", "json").json()
    assert [row["function"] for row in found if row["unproved"] and row["verdict"] != "undefined"] in (
        [],
        ["snake"],
    )


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("relu", {"mean": (2 * math.pi) ** -0.5, "lipschitz": 1, "variance_slope": 1}),
        ("relu2", {"mean": 0.5, "lipschitz": math.inf, "variance_slope": 2}),
        ("-3*tanh(x)", {"mean": 0, "lipschitz": 3}),
        ("step", {"mean": 0.5, "lipschitz": math.inf, "variance_slope": 0, "max_slope": 0}),
        ("x>1", {"variance_slope": float(mp.npdf(1) / mp.ncdf(-1) / 2)}),  # from the jump alone
        ("abs(sin(30*x))", {"mean": 2 / math.pi}),  # more kinks than are listed
        ("round(clip(x,-1,1)*127)/127", {"mean": 0}),
        ("x+1e-10", {"mean": 1e-10}),
        ("exp(16*x)", {"gain": math.exp(-256), "mean": math.exp(128), "variance_slope": 512}),
        ("exp(26*x)", {"gain": math.exp(-676), "gradient_factor": 676}),
        ("exp(300*x)", {"gain": 0, "mean": math.inf, "gradient_factor": 90_000}),
        ("1e-200*x", {"gain": 1e200, "gradient_factor": 1}),
        ("x>45", {"gain": float(mp.ncdf(-45) ** -0.5)}),
        ("exp(x*x/4.01)", {"gain": (1 - 4 / 4.01) ** 0.25}),
        ("exp(x*x/4)", {"gain": 0, "mean": 2**0.5}),
        ("floor(x)+relu(x-floor(x))", {"min_slope": 1, "lipschitz": 1}),
        ("x+clip(floor(x-100),0,3)", {"lipschitz": math.inf}),
        ("sqrt(x+abs(x))", {"gradient_factor": math.inf, "variance_slope": 0.5}),
        ("relu(x-1)**0.3", {"gradient_factor": math.inf}),
    ],
)
def test_the_signal_and_the_lipschitz_constant(formula, expected):
    found = actcli.describe(formula)
    assert {key: getattr(found, key) for key in expected} == pytest.approx(expected, rel=1e-11, abs=0)


@pytest.mark.parametrize(("formula", "unproved"), [("floor(x)+relu(x%1)", ()), ("abs(x%2-1)", ("kinks",))])
def test_one_period_shows_that_there_is_no_jump(formula, unproved):
    assert actcli.describe(formula).unproved == unproved


def test_the_kinks_listed_for_a_long_staircase_include_those_nearest_zero():
    found = actcli.describe("clip(round(x*127),-128,127)/127")
    assert {(k + 0.5) / 127 for k in range(-6, 6)} <= set(found.kinks) and found.lipschitz == math.inf


def test_every_step_of_a_small_quantiser_is_a_kink():
    found = actcli.describe("clip(round(x/0.05),-8,7)")
    assert found.kinks == pytest.approx([(k + 0.5) / 20 for k in range(-8, 7)]) and not found.unproved


def test_the_variance_slope_beside_an_infinite_slope():
    def moment(weight):
        inner = mp.quad(lambda z: mp.asin(2 * z) ** 2 * weight(z) * mp.npdf(z), [0, 0.5])
        return inner + mp.pi**2 / 4 * mp.quad(lambda z: weight(z) * mp.npdf(z), [0.5, 4, 14])

    with mp.workdps(15):
        expected = moment(lambda z: (z * z - 1) / 2) / moment(lambda z: 1)
    assert actcli.describe("asin(clip(2*x,-1,1))").variance_slope == pytest.approx(float(expected), rel=1e-10)


@pytest.mark.parametrize("name", ["identity", "relu", "leaky_relu", "sigmoid", "tanh", "selu"])
def test_the_gain_is_pytorchs_unless_that_is_given_too(name):
    torch = pytest.importorskip("torch")
    analysis = properties.describe(actcli.function(name).definition).analysis
    theirs = torch.nn.init.calculate_gain(name.replace("identity", "linear"))
    if analysis.pytorch_gain:
        assert analysis.pytorch_gain == (name, theirs) and abs(analysis.signal.gain - theirs) > 0.05
    else:
        assert analysis.signal.gain == pytest.approx(theirs, rel=1e-12)


def test_an_unstable_variance_gets_no_forecast():
    def golu(z):
        return z * mp.exp(-mp.exp(-z))

    with mp.workdps(20):
        power, growth = (
            mp.quad(lambda z, g=g: golu(z) * g(z) * mp.npdf(z), [-6, -2, 0, 2, 12])
            for g in (golu, lambda z: z * mp.diff(golu, z))
        )
    found = actcli.describe("x*exp(-exp(-x))")
    assert found.variance_slope == pytest.approx(float(growth / power), rel=1e-11)
    assert "unstable" in str(found) and "After" not in str(found)
    assert "After 20 layers" in str(actcli.describe("relu"))


def test_samples_are_not_shown_as_the_range():
    found = actcli.describe("log(1+x**2)*sin(x)")
    assert found.max == math.inf or ("max" in found.unproved and "at least" in str(found))


def test_a_wild_formula_ends():
    found = actcli.describe("sin(3*" * 30 + "x" + ")" * 30)
    assert math.isnan(found.gradient_factor)
