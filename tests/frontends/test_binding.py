"""The builder's trees, and what `bind` makes of them."""

import math
from fractions import Fraction

import numpy as np
import pytest

import actcli
from actcli.formula.floats.evaluate import value_at
from actcli.formula.floats.formats import FORMATS
from actcli.formula.floats.stepwise import Stepwise
from actcli.formula.text import to_text
from actcli.formula.tree import X, const, expand, parameter, substitute
from actcli.formula.typeset import typeset
from actcli.frontends.callables import from_callable
from actcli.frontends.formula import builder
from actcli.frontends.formula.binding import Binder
from actcli.frontends.formula.reading import Reading
from actcli.frontends.functions import Labelled, bind, parameters_of
from actcli.frontends.written import labelled
from tests.conftest import DATA, write
from tests.trees import tree

KERNELS = DATA / "inputs" / "kernels.c"


def bound(text, unbound=()):
    return bind([[text]], {}, {}, unbound)[0][0]


@pytest.mark.parametrize(
    "formula",
    [
        "x*sigmoid(beta*x) - elu(x, alpha=2)",
        "a*x if 0 < x and x <= 1 or not x > -3 else -x**2",
        "x*(x > 0) + min(x, 0.1, a)",
        "1 if x > 0 else 0",
    ],
)
def test_a_formula_is_shown_as_it_was_written(formula):
    assert bound(formula, parameters_of(formula)).understood() == formula


def test_a_parameter_is_printed_by_name():
    formula = parameter("beta_1") * X + parameter("max_value")
    assert to_text(formula) == "beta_1*x + max_value"
    assert typeset(formula) == r"\beta_{1}\,x + \mathrm{max}_{\mathrm{value}}"


@pytest.mark.parametrize(
    "form",
    [
        "a*elu(x, b) + c",
        "float f(float x, float a, float b, float c = 3) { return a*(x > 0 ? x : b*expm1f(x)) + c; }",
        r"c + a\begin{cases} x & x > 0 \\ b(e^x - 1) & x \le 0 \end{cases}",
        "def f(x, a, b, c=3): return a*F.elu(x, b) + c",
    ],
)
def test_any_number_of_parameters_are_left_as_symbols(form):
    assert sorted(parameters_of(form)) == ["a", "b", "c"]
    assert sorted(parameters_of(form, given=["b"])) == ["a", "c"]
    symbolic, _ = bound(form, "abc").with_symbols({name: parameter(name) for name in "abc"})
    values = {parameter(name): const(value) for name, value in zip("abc", (2, 3, 5))}
    assert value_at(substitute(symbolic, values), -1.0) == pytest.approx(6 * math.expm1(-1) + 5)


@pytest.mark.parametrize(
    ("gradient", "variable"),
    [
        ("sigmoid(y)*y", "x"),
        ("sigmoid(2*x)*y", "x"),
        ("float d(float y) { return y/(1 + expf(-y)); }", "y"),
        ("float d(float y, float x) { return 2*x/(1 + expf(-y)); }", "x"),
        ("double d(double x, double y) { return y > 9 ? 0 : 2*x/(1 + exp(-y)); }", "x"),
        ("def d(y): return y*torch.sigmoid(y)", "y"),
        ("def d(y, x): return 2*x*torch.sigmoid(y)", "x"),
        (r"d(y) = y\sigma(y)", "y"),
        (r"f'(x) = y\sigma(y)", "x"),
    ],
)
def test_a_symbol_may_be_a_tree_in_x(gradient, variable):
    function = bound(gradient, ["y"])
    assert function.variable == variable
    assert value_at(function.with_symbols({"y": tree("2*x")})[0], 1.5) == pytest.approx(
        3 / (1 + math.exp(-3))
    )


def test_a_c_expression_in_y_may_have_parameters():
    ((function,),) = bind([["y > 0 ? 1.f : y + alpha"]], {"alpha": ["3"]}, {}, ["y"])
    assert value_at(function.with_symbols({"y": tree("2*x")})[0], -1.0) == 1


def test_c_is_shown_with_its_names():
    code = "float f(float v, float a = 2) { return v > 0 && v < 3 ? v : a*fmaxf(tanhf(v), -1); }"
    assert bound(code).understood() == "x if x > 0 and x < 3 else a*max(tanh(x), -1)"


def test_a_condition_on_a_symbol_is_handed_back():
    _, (condition,) = bound("celu(x, a)", ["a"]).with_symbols({"a": parameter("a")})
    assert to_text(condition) == "a != 0"


def test_cases_on_a_parameter_that_is_solved_for():
    cases = r"\begin{cases} x & x > a \\ 0 & x \le a \end{cases}"
    assert actcli.check_monotonic(cases, solve="a").values == ((0, math.inf),)


@pytest.mark.parametrize("second", [builder.number(1), builder.binary("/", X, builder.number(300))])
def test_a_library_function_is_rounded_once(second):
    squares = (builder.binary("*", side, side) for side in (X, second))
    hypot = builder.one_step(builder.call("sqrt", builder.binary("+", *squares)), X, second)
    typed = Binder(Reading(hypot), {}, exact=False).whole()
    assert Stepwise((typed,), FORMATS["float16"])(np.array([300.0]))[0] == 300
    assert value_at(expand(typed), 300.0) == pytest.approx(math.hypot(300, 1), rel=1e-12)


class Leaky:
    def __init__(self, slope):
        self.slope = slope

    def __call__(self, x):
        return x if x > 0 else self.slope * x

    def __repr__(self):
        return f"Leaky(slope={self.slope})"


def labels(*arguments):
    return [function.label for function in bind([arguments], {}, {})[0]]


def test_callables_that_share_a_name_are_told_apart():
    assert labels(*map(from_callable, [Leaky(0.1), Leaky(0.3)])) == ["Leaky(slope=0.1)", "Leaky(slope=0.3)"]
    assert labels(*map(from_callable, [Leaky(0.1), Leaky(0.1)])) == ["Leaky_1", "Leaky_2"]
    assert labels(*map(from_callable, [lambda x: x, lambda x: 2 * x])) == ["lambda_1", "lambda_2"]
    assert labels(*map(from_callable, [Leaky(0.1)] * 2)) == ["Leaky"]


def test_any_argument_takes_a_label():
    arguments = ["old=relu", from_callable(Leaky(0.1)), bound("elu")]
    assert labels(*map(Labelled, "abc", arguments)) == ["a", "b", "c"]


@pytest.mark.parametrize("label", [r"$\alpha=0.1$", r"Swish ($\beta=2$)"])
def test_a_label_may_hold_an_equation(label):
    assert labelled(f"{label}=leaky_relu(x, 0.1)") == ("leaky_relu(x, 0.1)", label)


@pytest.mark.parametrize(
    "code",
    [
        f"{KERNELS}:bitexp",
        f"{KERNELS}:silu_row",
        "float f(float x) { return x*SCALE x; }",
        "float f(float x) { return fmodf(1, x); }",
        "def f(x):\n while x > 1:\n  x = x/2\n return x",
        "torch.special.i0(x) + torch.sort(x)",
    ],
)
def test_refused_code_is_pointed_to_running_it(run, code):
    outcome = run("eval", code, "--x", 1)
    assert outcome.is_refusal() and outcome.err.count("--run") == 1
    assert "orrect" not in outcome.err


@pytest.mark.parametrize(
    "text",
    ["sigmod(x)", r"\int x", "missing.c", f"{KERNELS}:none", KERNELS, "f.py:g", "def f(x) x", "a*expf(x)"],
)
def test_running_is_not_offered_where_it_cannot_help(run, text):
    write("f.py", "def f(x): return x")
    outcome = run("eval", text, "--x", 1)
    assert outcome.is_refusal() and "--run" not in outcome.err


HINGES = [Fraction(step, 64) - 2 for step in range(256)]
STAIRS = [(float(edge), step) for step, edge in enumerate(HINGES)]
LONG = {
    "sum": "+".join(f"relu(x-{edge})" for edge, _ in STAIRS),
    "Python sum": "lambda x: " + "+".join(f"F.relu(x-{edge})" for edge, _ in STAIRS),
    "C sum": "+".join(f"fmaxf(x-({edge}f), 0)" for edge, _ in STAIRS),
    "LaTeX sum": "+".join(rf"\max(x-({edge}), 0)" for edge, _ in STAIRS),
    "choices": "".join(f"{step} if x < {edge} else " for edge, step in STAIRS) + "256",
    "Python returns": "def f(x):\n"
    + "".join(f" if x < {a}: return {b}\n" for a, b in STAIRS)
    + " return 256",
    "Python elifs": "def f(x):\n "
    + " el".join(f"if x < {a}: return {b}\n" for a, b in STAIRS)
    + " return 256",
    "C returns": "".join(f"if (x < {edge}) return {step};\n" for edge, step in STAIRS) + "return 256;",
    "C elses": "float y; "
    + "".join(f"if (x < {a}) y = {b}; else " for a, b in STAIRS)
    + "y = 256; return y;",
    "C choices": "".join(f"x < {edge} ? {step} : " for edge, step in STAIRS) + "256",
}


@pytest.mark.parametrize("kind", LONG)
def test_a_flat_chain_is_not_nesting(kind):
    passed = [1 - edge for edge in HINGES if edge <= 1]
    assert actcli.function(LONG[kind])(1) == (sum(passed) if "sum" in kind else len(passed))


def test_a_long_chain_is_proved():
    assert actcli.check_monotonic(LONG["C returns"], range=(0, 0.25)).verdict == "non-decreasing"
