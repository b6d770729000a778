import math
import random

import mpmath as mp
import numpy as np
import pytest

from actcli.frontends.formula.catalogue import ROWS
from tests import reference
from tests.conftest import listed

ELEMENTWISE = [row.name for row in ROWS if not row.vector]
LINEAR = [*np.linspace(-9.3, 9.1, 24), -745.2, -710, -38.4, -37.6, -26.7, -1.2784645, -0.7517915, 37.1, 709.9]
LOGARITHMIC = [
    sign * 10.0**power for sign in (-1.3, 1.7) for power in (-310, -160, -40, -9, -3, 2, 5, 17, 160, 308)
]
INF = math.inf


def settings(name):
    return ["--set", "threshold=0.25", "--set", "value=-2"] if name == "threshold" else []


def assert_right(outcome, function, points):
    for x, row in zip(points, outcome.rows, strict=True):
        with mp.workprec(3800 if not 1e-20 < abs(x) < 1e20 else 1500):
            for order, text in enumerate(list(row.values())[1:]):
                truth = reference.slope(function, mp.mpf(x), order)
                assert reference.is_right(float(text), truth), (x, order, text, mp.nstr(truth, 17))


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_catalogue_values_and_two_derivatives(run, name):
    points = LINEAR + LOGARITHMIC
    if name in ("exp", "gaussian", "gelu_tanh", "gelu_fast"):
        points = [x for x in points if abs(x) < 1e20]  # mpmath takes minutes on the rest
    assert_right(
        run("eval", name, "--x", listed(points), "-dd", *settings(name)), reference.CATALOGUE[name], points
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_formulas(run, seed):
    rng = random.Random(seed)
    formula = reference.random_formula(rng, 3, [*reference.UNARY, "log1p", "sqrt", "cos", "erfc", "expm1"])
    points = [rng.gauss(0, 2) for _ in range(4)] + [-21.3, 1.3e-7, -2.9e-13]
    outcome = run("eval", f"f={formula}", "--x", listed(points), "-dd")
    assert_right(outcome, reference.compiled(formula, exact=False), points)


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("1-tanh(x)", 40),
        ("log(1+exp(x))", 800),
        ("log(1+exp(x))", 1e5),
        ("x-tanh(x)", 1e-9),
        ("0.5*x*(1+erf(x/sqrt(2)))", -10),
        ("exp(x)/(1+exp(x))", 20000),
        ("(1-cos(x))/x**2", 1e-30),
        ("sqrt(x**2+1)-x", 1e100),
        ("x**3-3*x**2+3*x-1", 1.0000001),
        ("sin(x*x)", 1e11 + 0.1),
        ("tan(x/3)", 4.71238898038469),
        ("exp(-x)*1e300", 1000),
        ("x**0.3-2**x", 1e-3),
        ("(x+0.1)**1000", 0.93),
        ("sqrt(relu(x))", -1),
        ("relu(x)**0.5+relu(x-1)**1.5", -1),
        ("where(x>0, log(x), x)", -2),
    ],
)
def test_formulas_that_plain_floats_get_wrong(run, formula, x):
    assert_right(run("eval", formula, "--x", x, "-dd"), reference.compiled(formula, exact=False), [x])


@pytest.mark.parametrize(
    ("formula", "x", "value"),
    [
        ("relu(x-0.1)", 0.1, 0),
        ("sin(pi*x)", 3, 0),
        ("floor(x/3*3)", 1, 1),
        ("floor(log(exp(x)))", 2, 2),
        ("sigmoid(x)<1", 1e9, 1),
        ("(1-tanh(x))*exp(2*x)", 1e300, 2),
        ("exp(exp(x))", 1e300, INF),
        ("sigmoid(x)+sigmoid(-x)-1", 0.3, 0),
        ("gelu_tanh", -1e308, 0),
        ("gaussian", 1e200, 0),
        ("(-1)**floor(x)", 3.5, -1),
    ],
)
def test_values_that_no_precision_shows(run, formula, x, value):
    assert run("eval", formula, "--x", x).column(formula) == [value]


@pytest.mark.parametrize(
    ("formula", "x", "slope"),
    [
        ("relu", 0, 0),
        ("abs", 0, 0),
        ("leaky_relu", 0, 0.01),
        ("elu(alpha=2)", 0, 2),
        ("relu6", 6, 0),
        ("hardtanh", -1, 0),
        ("hardtanh", 1, 0),
        ("hardsigmoid", 3, 0),
        ("hardswish", -3, 0),
        ("hardswish", 3, 1),
        ("hardshrink", 0.5, 0),
        ("softshrink", -0.5, 0),
        ("sparse_sigmoid", 1, 0.25),
        ("max(x, 0)", 0, 0.5),
        ("clamp(x, 0, 1)", 1, 1),
        ("sqrt(x)", 0, INF),
    ],
)
def test_slopes_at_kinks_follow_the_frameworks(run, formula, x, slope):
    assert run("eval", formula, "--x", x, "-d").column(f"d_{formula}") == [slope]


@pytest.mark.parametrize("name", [name for name in ELEMENTWISE if name not in ("sin", "log1mexp")])
def test_catalogue_limits(run, name):
    for side, value in zip((-1, 1), run("eval", name, "--x", "-inf,inf", *settings(name)).column(name)):
        far = reference.CATALOGUE[name](mp.mpf(side * 10**30))
        assert value == (mp.sign(far) * INF if abs(far) > 1e10 else pytest.approx(float(far), abs=1e-20))


@pytest.mark.parametrize(
    ("formula", "left", "right"),
    [
        ("x*(0.5+atan(x)/pi)", -1 / math.pi, INF),
        ("(1+1/x)**x", math.e, math.e),
        ("log(1+exp(x))-x", INF, 0),
        ("sqrt(x**2+x)-abs(x)", -0.5, 0.5),
        ("sin(x)/x+floor(x)/x", 1, 1),
        ("x*sin(x)", math.nan, math.nan),
        ("log(x)", math.nan, INF),
    ],
)
def test_limits_of_formulas(run, formula, left, right):
    assert run("eval", formula, "--x", "-inf,inf").column(formula) == pytest.approx(
        [left, right], nan_ok=True
    )


def test_outside_the_domain_is_nan_with_one_counted_message(run):
    outcome = run("eval", "log(x)", "step", "--x", "-2,-1,0,1,nan", "-d")
    assert [row["d_log(x)"] for row in outcome.rows] == ["nan", "nan", "nan", "1.0", "nan"]
    assert list(outcome.rows[-1].values()) == ["nan"] * 5
    assert outcome.err == "log(x): NaN for 3 inputs outside the domain\n"


@pytest.mark.parametrize("name", ["gelu", "mish", "tanhshrink", "sigmoid", "gelu_tanh", "hardsigmoid"])
def test_exact_rounds_correctly(run, name):
    points = [*np.random.default_rng(1).normal(0, 3, 150), -720.5, -38.2]
    found = run("eval", name, "--x", listed(points), "--exact").column(name)
    assert found == [float(mp.nstr(mp.mpf(reference.CATALOGUE[name](mp.mpf(x))), 60)) for x in points]


@pytest.mark.parametrize(
    "formula",
    [
        "log(exp(-x)+1)",
        "(1+erf(x))*(1-erf(2*x))",
        "(tanh(x)+1)*(1-tanh(2*x))",
        "(exp(x)-1)*(1-exp(2*x))*(1-sigmoid(x))",
        "(x+1e10)-1e10+sin(x)**2+cos(x)**2-1",
        "log(x)-log(x)+(x*x-x*x)",
    ],
)
def test_rewritten_formulas_keep_their_values_and_domain(run, formula):
    points = [-30.1, -6.2, -1e-9, 3e-12, 0.7, 9.3, 41.5]
    outcome = run("eval", f"f={formula}", "--x", listed(points), "-dd")
    assert_right(outcome, reference.compiled(formula, exact=False), points)


@pytest.mark.parametrize(
    ("formula", "x", "value"),
    [
        ("where(x<pi,sin(x),5)", math.pi, 1.2246467991473532e-16),
        ("x<1/3", 1 / 3, 1),
        ("x**(2**53+1)", -1, -1),
        ("x**1e308", -1, 1),
        ("(-1)**(x+2**70)", 1, -1),
        ("x**erf(-x)", -9.4, math.nan),
        ("(-2)**erfc(x)", 41.3, math.nan),
        ("sin(exp(x))", 1e4, 0.399979394672),
        *((f, 1e6, INF) for f in ("exp(pi**x)**0.5", "log(1+exp(pi**x))", "cosh(exp(x))**0.3")),
        *((f, 1e6, 0) for f in ("1/exp(pi**x)", "exp(-pi**x)**0.5", "exp(pi**x)**-x")),
        ("exp(pi**x)/(1+exp(pi**x))", 1e6, 1),
        ("log(log(exp(exp(x))))", 1e6, 1e6),
    ],
)
def test_what_float64_cannot_hold_is_not_taken_for_its_rounding(run, formula, x, value):
    assert run("eval", formula, "--x", x).column(formula) == pytest.approx([value], 1e-12, 0, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "x", "slope"),
    [
        ("sqrt((x+abs(x))/2)", -1, 0),
        ("sqrt(x*x+x*abs(x))+3*x", -1, 3),
        ("x**hardtanh(x)", -6, -1 / 36),
        ("relu(x)**relu(x)", -1.5, 0),
        ("sqrt(x**4)", 0, 0),
        ("x*sqrt(x)", 0, 0),
        ("sqrt(x*x)", 0, math.nan),
        ("sign(x)*abs(x)**0.5", 0, INF),
        ("-sign(x-1)*abs(x-1)**(1/3)", 1, -INF),
        ("sign(x)*log1p(abs(x))", 0, 1),
        ("relu(x)-relu(-x)", 0, 1),
        ("relu(2*x-1)-relu(1-2*x)", 0.5, 2),
        ("relu(abs(x)-3)-relu(3-abs(x))", -3, -1),
        ("relu(x*x-4)-relu(4-x*x)", 2, 4),
        ("relu(x)+log1p(exp(-abs(x)))", 0, 0.5),
        *(("floor(x)+relu(x-floor(x))", x, 1) for x in (-3, 1e20)),
        ("where(x==0,1,expm1(x)/x)", 0, 0.5),
        ("where(x==0,0,x+x*x*sin(1/x))", 0, 1),
        ("sign(x)*(1+sqrt(abs(x)))", 0, 0),  # a jump keeps the convention
        ("sigmoid(exp(exp(x)))", 1e6, 0),
    ],
)
def test_slopes_that_the_chain_rule_misses(run, formula, x, slope):
    found = run("eval", formula, "--x", x, "-d").column(f"d_{formula}")
    assert found == pytest.approx([slope], 1e-12, 0, nan_ok=True)


def test_many_locally_constant_points_between_others(run):
    x = np.linspace(-20, 20, 3000)
    outcome = run("eval", "f=sqrt(sin(x)+abs(sin(x)))", "--x", listed(x), "-d")
    assert ((np.array(outcome.column("d_f")) == 0) == (np.sin(x) < 0)).all() and not outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sin(exp(x)) --x 1e5", "not settled by 20,480 bits of precision"),
        ("sin(x)*sin(exp(x*x)*pi/pi) --x inf", "at infinity, with no limit established"),
        ("sqrt(x*x) --x 0 -d", "with a value, but no slope found"),
        ("sqrt(x) --x -1 --dtype float16", "outside the domain"),
        ("x*x/(x*x) --x 300 --dtype float16", "on which a step overflows or is undefined in float16"),
        ("exp --x 7 --dtype float8_e4m3fn --exact", "whose result overflows in float8_e4m3fn"),
    ],
)
def test_a_nan_is_counted_under_its_true_cause(run, arguments, message):
    assert run("eval", *arguments.split()).err.partition(": ")[2] == f"NaN for 1 input {message}\n"


@pytest.mark.parametrize(
    ("formula", "curvature"),
    [
        ("abs(x)**2", 2),
        ("where(x==0,1,sin(x)/x)", -1 / 3),
        ("relu(x)+log1p(exp(-abs(x)))", 0.25),
        ("relu(x)**2", 0),
    ],
)
def test_second_derivatives_at_a_breakpoint(run, formula, curvature):
    assert run("eval", f"f={formula}", "--x", 0, "-dd").column("d2_f") == pytest.approx([curvature], 1e-12, 0)
