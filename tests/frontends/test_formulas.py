import math
import random
import re

import mpmath as mp
import pytest

import actcli
from actcli.formula.text import to_text
from actcli.formula.tree import expand
from actcli.frontends.formula.catalogue import NAMES
from actcli.frontends.parser import parse
from tests import reference


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("-x^2", -4),
        ("2^x^3", 256),
        ("1 + x^2*3", 13),
        ("-softplus(-x)", -math.log1p(math.exp(-2))),
        ("LeakyReLU", 2),
        ("leaky-relu", 2),
        ("HardSwish(x)", 5 / 3),
        ("np.maximum(x, 3) + torch.clamp(x, max=1) + jnp.clip(x, 5, None)", 9),
        ("torch.nn.functional.relu(x, inplace=True) * math.pi", 2 * math.pi),
        ("x.pow(3).abs()", 8),
        ("F.elu(-x, alpha=2)", 2 * math.expm1(-2)),
        ("elu(-x, 2)", 2 * math.expm1(-2)),
        ("F.softplus(x, beta=1, threshold=1)", 2),
        ("F.gelu(x, approximate='tanh') - gelu_tanh(x)", 0),
        ("hardtanh(x, -inf, 1.5)", 1.5),
        ("1 if 0 < x <= 2 and not x == 1 else 5", 1),
        ("x*((x > 0) & (x < 1)) + (x > 1)", 1),
        ("min(x, 1, 0.5) + x % 1.5 + x // 1.5", 2),
        ("round(x + 0.5) + round(x + 1.5) + ceil(x/3)", 7),
        ("softplus(x) - softplus(0) + ln(e)", math.log((1 + math.exp(2)) / 2) + 1),
        ("−x", -2),
    ],
)
def test_spellings(run, formula, value):
    assert float(run("eval", formula, "--x", 2).out.rsplit(",", 1)[1]) == pytest.approx(value, rel=1e-14)


def test_aliases_are_their_function(run):
    (row,) = run("eval", "swish", "silu", "gelu_new", "gelu_tanh", "hard_silu", "hardswish", "--x", 1).rows
    assert (row["swish"], row["gelu_new"], row["hard_silu"]) == (
        row["silu"],
        row["gelu_tanh"],
        row["hardswish"],
    )
    assert len({name.replace("_", "") for name in NAMES}) == len(NAMES)


def test_labels_and_sweeps(run):
    outcome = run(
        "eval",
        "f=a*x+b",
        "leaky_relu",
        "x>=0",
        "--set",
        "a=1,2",
        "--set",
        "b=5",
        "--set",
        "negative_slope=1/4",
        "--x",
        -4,
    )
    assert outcome.out == "x,f[a=1],f[a=2],leaky_relu,x>=0\n-4.0,1.0,-3.0,-1.0,0.0\n"


def test_a_formulas_own_parameter_does_not_leak_into_a_call(run):
    (row,) = run("eval", "f=beta*softplus(x)", "g=1*softplus(x)", "--set", "beta=3", "--x", 0).rows
    assert (float(row["f"]), float(row["g"])) == pytest.approx((3 * math.log(2), math.log(2) / 3))


@pytest.mark.parametrize("formula", ["elu(2*x)", "F.elu(2*x)", r"\text{ELU}(2x)"])
@pytest.mark.parametrize("neighbours", [[], ["alpha*x"], ["alpha*elu(x)", "elu"]])
def test_a_column_never_depends_on_its_neighbour(run, formula, neighbours):
    outcome = run("eval", f"f={formula}", *neighbours, "--set", "alpha=2", "--x", -1)
    assert outcome.column("f") == [pytest.approx(2 * math.expm1(-2))]


@pytest.mark.parametrize("label", ["50% relu", r"$\alpha$-ReLU", "f(x)", "a?b:c", r"50% & \input{a}_$#"])
def test_a_label_may_look_like_code(label):
    function = actcli.function(f"{label}=relu")
    assert (function.label, function(2)) == (label, 2)


@pytest.mark.parametrize(
    ("formula", "truth", "xs"),
    [
        ("asin", mp.asin, [-1 + 2**-53, -0.3, 1e-200, 1 - 2**-53]),
        ("acos", mp.acos, [-1 + 2**-53, -0.3, 1e-200, 1 - 2**-53]),
        ("acosh", mp.acosh, [1 + 2**-52, 3, 1e200]),
        ("logit", lambda x: mp.log(x) - mp.log1p(-x), [1e-100, 0.5 + 2**-53, 1 - 2**-53]),
        ("exp2", lambda x: 2**x, [-1000.5, 0.1, 1000.25]),
        ("logaddexp(0, x)", reference.softplus, [-700, 0.1, 1e300]),
        ("logaddexp(x, -x)", lambda x: mp.log(2 * mp.cosh(x)), [-800, 1e-9, 800]),
        ("trunc", lambda x: mp.mpf(int(x)), [-2.5, -0.5, 0.5, 2.5]),
    ],
)
def test_helpers_keep_their_digits(formula, truth, xs):
    function = actcli.function(formula)
    with mp.workprec(2000):
        for order in (0, 1):
            for x, value in zip(xs, function(xs, order)):
                step = mp.mpf(2) ** -500 * abs(x)
                expected = mp.diff(truth, mp.mpf(x), h=step) if order else truth(mp.mpf(x))
                assert reference.is_right(value, expected), (order, x)


def test_helpers_at_their_ends():
    asin, acos = actcli.function("asin"), actcli.function("acos")
    assert [*asin([-1, 1]), *acos([-1, 1])] == pytest.approx(
        [-math.pi / 2, math.pi / 2, math.pi, 0], rel=1e-12
    )
    assert [*asin([-1, 1], 1), *acos([-1, 1], 1)] == [math.inf, math.inf, -math.inf, -math.inf]
    assert all(map(math.isnan, [*asin([-1.1, 1.1]), *acos([-1.1, 1.1]), *actcli.function("logit")([0, 1])]))
    assert list(actcli.function("heaviside(x, 0.25)")([-1, 0, 1])) == [0, 0.25, 1]


def test_equal_branches_keep_the_domain_of_their_condition():
    assert math.isnan(actcli.function("1 if log(x) else 1")(-1))


def test_a_label_never_hides_a_column(run):
    assert run("eval", "x", "--x", 1, "--format", "json").json() == [{"x": 1, "x_": 1}]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["relux"], "Did you mean 'relu'"),
        (["sigmod(x)"], "Did you mean 'sigmoid'"),
        (["leaky_relu(0.2)"], "leaky_relu(negative_slope=0.2)"),
        (["a*x"], "--set a="),
        (["relu", "--set", "beta=1"], "no function uses"),
        (["a*x", "--set", "a=many"], "cannot be 'many'"),
        (["1/2x"], "(2x) or 2*x"),
        (["relu(x"], "bracket"),
        (["relu+1"], "relu(x)"),
        (["clip(x, 0, 1, 2)"], "wrong arguments"),
        (["elu(x, beta=1)"], "alpha"),
        (["elu(x, alpha=x)"], "cannot depend on x"),
        (["softmax(x)+1"], "stand alone"),
        (["threshold"], "needs a value"),
        (["celu(alpha=0)"], "alpha != 0"),
        (["hardtanh", "--set", "min_val=2"], "min_val <= max_val"),
        (["softplus(beta=0)"], "beta > 0"),
        (["softshrink(lambd=-1)"], "lambd >= 0"),
        (["softmax", "--set", "temperature=-1"], "temperature >= 0"),
        (["a=x", "a=2*x"], "labelled"),
        (["x+inf"], "finite"),
        (["__import__('os').system('true')"], "not a known function"),
        (["x.__class__"], "formula"),
        (["[x for x in x]"], "no place"),
        (["x+9**9**9**9"], "smaller constant"),
        (["x*exp(exp(exp(exp(9))))"], "smaller constant"),
        (["x*1e999999999"], "1.8e308"),
        (["x+" * 60000 + "x"], "longer than"),
        (["(" * 500 + "x" + ")" * 500], "nested"),
        (["x+" * 2400 + "x"], "nested"),
        (
            [
                "a*b*x",
                "--set",
                "a=" + ",".join(map(str, range(40))),
                "--set",
                "b=" + ",".join(map(str, range(40))),
            ],
            "1,000",
        ),
        (["relu", "--points", "1000000000000"], "--points"),
        (["missing.csv"], "no such file"),
        (["data/missing"], "no such file"),
    ],
)
def test_refusals(run, arguments, words):
    assert run("eval", *arguments).is_refusal(words)


def test_a_formula_at_the_depth_limit_works(run):
    x = 0.5
    for _ in range(190):
        x = math.tanh(x)
    formula = "f=" + "tanh(" * 190 + "x" + ")" * 190
    assert run("eval", formula, "--x", 0.5, "-d").column("f") == [pytest.approx(x, rel=1e-12)]
    assert "increasing" in run("check-monotonic", formula).out


def test_text_reads_back_as_the_same_function(run):
    rng = random.Random(0)
    for _ in range(60):
        formula = reference.random_formula(rng, 3)
        text = to_text(expand(parse(formula, exact=True)))
        outcome = run("eval", f"a={formula}", f"b={text}", "--x", "-1.3,0,0.7")
        assert outcome.column("a") == pytest.approx(outcome.column("b"), rel=1e-11), text


def test_mangled_formulas_give_a_result_or_a_clear_error(run):
    rng = random.Random(0)
    spare = [
        *"()*/+-^,.=<>%[]'\\\0 ",
        "**",
        "e",
        "inf",
        "None",
        " if ",
        " else ",
        "1e308",
        "0",
        "clip",
        "np.",
        "é",
    ]
    for _ in range(500):
        tokens = re.findall(r"\w+|.", reference.random_formula(rng, 2))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(tokens) + 1)
            tokens[at : at + rng.randint(0, 1)] = [rng.choice(spare)]
        outcome = run("eval", "f=" + "".join(tokens), "--x", "-1,0,2,inf", "-d")
        assert len(outcome.rows) == 4 if outcome.status == 0 else outcome.is_refusal()


def test_a_plain_call_takes_a_setting_whatever_stands_beside_it(run):
    (row,) = run("eval", "a=softplus(x)", "b=softplus(beta*x)/beta", "--set", "beta=2", "--x", 1).rows
    assert [float(row["a"]), float(row["b"])] == pytest.approx([math.log1p(math.exp(2)) / 2] * 2)


def test_a_bare_name_is_applied_to_x(run):
    assert run("eval", "cos", "F.relu", "np.sqrt", "--x", 0).out == "x,cos,F.relu,np.sqrt\n0.0,1.0,0.0,0.0\n"


def test_pasted_gelu_means_what_its_framework_computes(run):
    assert run("eval", "f=jax.nn.gelu(x)-gelu_tanh(x)", "--x", 1).column("f") == [0]
    assert run("eval", "gelu(x, approximate='Tanh')").is_refusal("'none' or 'tanh'")


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (["relu", "--x", -1, 0, 1], "--x -1,0,1"),
        (["relu", "--derivative", 2], "-dd"),
        (["a*x+b", "--set", "a=1,b=2"], "a --set for each"),
        (["relu(a*b)"], "--set a="),
        (["relu", "run(1).csv"], "no such file"),
    ],
)
def test_slips_on_the_command_line(run, arguments, mend):
    assert run("eval", *arguments).is_refusal(mend)


@pytest.mark.parametrize("label", [r"\phi(z)", r"\tanh(x)", "double relu", "class 1", "$f$", "f(x)"])
def test_a_label_before_a_plain_formula_may_look_like_code(run, label):
    assert run("eval", f"{label}=1/2*x**2", "--x", 3).column(label) == [4.5]


def test_latex_before_a_definition_is_no_label(run):
    assert run("eval", r"\alpha x, \alpha = 3", "--x", 2).out.split()[-1].endswith("6.0")
