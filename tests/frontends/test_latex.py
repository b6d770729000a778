import math
import pickle

import mpmath
import pytest
from mpmath import exp, log, ncdf, tanh

import actcli
from actcli.frontends.c_or_latex import is_latex
from tests.conftest import write

POINTS = [-3.5, -1, -0.25, 0, 0.5, 1, 7]


def sigmoid(x):
    return 1 / (1 + exp(-x))


def cases(*rows):
    return r"\begin{cases}" + r" \\ ".join(rows) + r"\end{cases}"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (r"\sigma(x)=\frac{1}{1+\exp(-x)}", sigmoid),
        (r"x\,\Phi(x)", lambda x: x * ncdf(x)),
        (r"$$ g(z) = z\sigma\left(2z\right)^2. $$", lambda x: x * sigmoid(2 * x) ** 2),
        (
            r"\[ \frac12x^2 - \dfrac x4 + {1 \over 2+x^2} \tag{3} \]",
            lambda x: x * x / 2 - x / 4 + 1 / (2 + x * x),
        ),
        (r"-x^2 + 2^{-x} + e^{2}x", lambda x: -x * x + 2**-x + exp(2) * x),
        (
            r"\tanh^2 x + \log_2(1+x^2) + \sin 2x\cos x",
            lambda x: tanh(x) ** 2 + log(1 + x * x, 2) + mpmath.sin(2 * x) * mpmath.cos(x),
        ),
        (
            r"\sqrt[3]{x^3} + \sqrt{2/\pi}(x+1) + \sinh^{-1}(x)",
            lambda x: x + mpmath.sqrt(2 / mpmath.pi) * (x + 1) + mpmath.asinh(x),
        ),
        (
            r"x|x| + ||x|-1| + \left|x\right|\lfloor x\rfloor",
            lambda x: x * abs(x) + abs(abs(x) - 1) + abs(x) * (mpmath.floor(x)),
        ),
        (
            r"\max\{0, x\} + (x-1)_+^2 + \operatorname{ReLU}6(x)",
            lambda x: max(x, 0) + max(x - 1, 0) ** 2 + min(max(x, 0), 6),
        ),
        (
            r"x\mathbb{1}_{x>0}(x) + 2\mathbf{1}[x \le -1] + 1_{\{|x|<1\}}",
            lambda x: x * (x > 0) + 2 * (x <= -1) + (abs(x) < 1),
        ),
        (
            r"{\displaystyle {\frac {x}{2}}{\bigl (}1+{\text{erf}}(x/{\sqrt {2}}){\bigr )}}",
            lambda x: x * ncdf(x),
        ),
        (r"\hat y_i = \mathrm{e}^{x_i} \qquad (2.1) % grows", exp),
        (r"\mathrm { s o f t } ( x ) = xtanh(e ^ { 0 . 5 x })", lambda x: x * tanh(exp(x / 2))),
        (
            r"\begin{align} y &= \text{gate}(x) = x\sigma(x) \\ &= \frac{x}{1+e^{-x}} \end{align}",
            lambda x: x * sigmoid(x),
        ),
        (r"f(x) = xP(X<x) = x\Phi(x) \approx x\sigma(1.7x)", lambda x: x * ncdf(x)),
        (r"s(u) = \ln(1+e^u), \quad f(x) = x\tanh s(x)", lambda x: x * tanh(log(1 + exp(x)))),
        (
            r"f(x) = ax\sigma(x), \text{ where } a = 3 \text{ and } \sigma \text{ is the logistic function}",
            lambda x: 3 * x * sigmoid(x),
        ),
        (
            cases(r"0, & \text{if } x \le -1,", r"1 & \text{for $x \geq 1$}", r"(x+1)/2 & -1<x<1."),
            lambda x: min(max((x + 1) / 2, 0), 1),
        ),
        (
            cases(r"x^2 & x \in (-1, 1]", r"5 & x > 6 \text{ or } x = -1", r"2 & {\text{otherwise}}"),
            lambda x: x * x if -1 < x <= 1 else 5 if x > 6 or x == -1 else 2,
        ),
        (
            r"2\left\{\begin{array}{ll} x \quad (x \ge 0) \\[2pt] e^x-1 \quad (x \le 0) \end{array}\right.",
            lambda x: 2 * (x if x > 0 else exp(x) - 1),
        ),
        (r".. math:: g(x) = a x² + e^\text{2x} where :math:`a = 0{,}5`.", lambda x: x * x / 2 + exp(2 * x)),
        (r"\\frac{x}{2} . \\sigma(x)", lambda x: x / 2 * sigmoid(x)),
        (r"g(a, x) = axe^{x} + tanhx, a = 2", lambda x: 2 * x * exp(x) + tanh(x)),
        (r"g(a, z) = a^z, \quad a = 2", lambda x: 2**x),
        (r"o = \frac{1}{1 + e^{-net}}", sigmoid),
        ("f(x) = xtanh(e^x)", lambda x: x * tanh(exp(x))),
        ("||x| - 1|", lambda x: abs(abs(x) - 1)),
        (" * \\f[ g(x) = 2\n * + x^2 \\f]", lambda x: 2 + x * x),
        ("#' \\deqn{g(x) =\n#' x\\Phi(x), X \\sim N(0, 1)}", lambda x: x * ncdf(x)),
        ("x|x|", lambda x: x * abs(x)),
        (cases(r"1 & x^2 > x", r"0 & \text{else}"), lambda x: x * x > x),
        (cases(r"x & x > 0", r"-x & x < 0"), lambda x: abs(x) or mpmath.nan),
    ],
)
def test_a_formula_means_what_it_shows(text, meaning):
    expected = [float(meaning(mpmath.mpf(x))) for x in POINTS]
    assert actcli.function(text)(POINTS) == pytest.approx(expected, rel=1e-12, abs=1e-14, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "name", "at_minus_2"),
    [
        (cases("x & x>0", r"\alpha(e^x-1) & \text{otherwise}"), "alpha", 0.5 * (exp(-2) - 1)),
        (cases(r"x+\lambda & x<-\lambda", r"0 & |x| \le \lambda", r"x-\lambda & x>\lambda"), "lambda", -1.5),
        (cases(r"x/a & a > 0", r"x & a = 0", r"0 & a < 0"), "a", -4),
        (r"\text{negative\_slope} \cdot x", "negative_slope", -1),
        (r"{\frac {x}{\sigma {\sqrt {4}}}}", "sigma", -2),
        (r"x_max \cdot x", "x_max", -1),
        (r"\alpha_ix", "alpha_i", -1),
        (r"$g(x) = ax$ where $a$ is small (say 0.1), and $x$ is the input", "a", -1),
        (r"> g(x) = ax, \quad a \ll 1", "a", -1),
        (r"$β_{1}x$", "beta_1", -1),
        (r"f(\sigma, x) = \sigma(x+1)", "sigma", -0.5),
        (r"\sigma(t) = \frac{t}{x}", "x", -4),
    ],
)
def test_other_names_are_parameters(text, name, at_minus_2):
    function = pickle.loads(pickle.dumps(actcli.function(text, set={name: 0.5})))
    assert function([-2]) == pytest.approx([float(at_minus_2)])


def test_the_left_side_is_the_label_and_picks_from_a_file(run):
    write("both.tex", r"\begin{document} Let \[ twice(x) = 2x \] and $$ thrice(x) = 3x $$ \end{document}")
    outcome = run("eval", r"\sigma(x)=\frac{1}{1+\exp(-x)}", "both.tex:thrice", "--x", 0, "--format", "csv")
    assert (outcome.column("sigma"), outcome.column("thrice")) == ([0.5], [0])
    assert run("eval", "both.tex", "--x", 0).is_refusal("thrice", "FILE:NAME")


@pytest.mark.parametrize(
    ("text", "scale", "is_log"),
    [
        (r"\sigma(\vec{z})_i = \frac{e^{z_i}}{\sum_{j=1}^{K}e^{z_j}}", 1, False),
        (r"\text{Softmax}(x_{i}) = \frac{\exp(x_i)}{\sum_j \exp(x_j)}", 1, False),
        (r"q_i = \frac{\exp(z_i/T)}{\sum\limits_{k=0}^{n-1} \exp(z_k/T)}, \quad T = 2", 0.5, False),
        (r"\sigma(\mathbf{z})_{i} = e^{-3 z_i} / \sum_je^{-3 z_j} \text{ for } i = 1, \dots, K", -3, False),
        (r"p_k = \frac{e^{\frac{a_k}{\tau}}}{\sum_{i=1}^N e^{\frac{a_i}{\tau}}}, \tau = 4", 0.25, False),
        (r"\frac{e^x}{\sum e^x}", 1, False),
        (r"\text{LogSoftmax}(x_{i}) = \log\left(\frac{\exp(x_i) }{ \sum_j \exp(x_j)} \right)", 1, True),
        (r"y_i = \ln\frac{e^{x_i}}{\sum_j e^{x_j}} = x_i - \log\sum_{j} e^{x_j}", 1, True),
        (r"z_i/2 - \log\left(\sum_{j=1}^K \exp(z_j/2)\right)", 0.5, True),
        (r"\log p_i = z_i - \log\sum_j^n e^{z_j}", 1, True),
        (r"\log \mathrm{softmax}(z)_i = z_i - \log \sum_j \exp(z_j)", 1, True),
    ],
)
def test_a_softmax_that_is_written_out(text, scale, is_log):
    shares = [exp(scale * x) / sum(exp(scale * other) for other in POINTS) for x in POINTS]
    expected = [float(log(share) if is_log else share) for share in shares]
    assert actcli.function(text)(POINTS) == pytest.approx(expected, rel=1e-12)


def test_a_softmax_takes_its_temperature_and_rounds_as_it_is_written(run):
    text = r"p_i = \frac{e^{z_i/T}}{\sum_j e^{z_j/T}}"
    outcome = run("eval", text, "--x", "90,2,-2", "--set", "T=1,2", "--dtype", "float32")
    assert outcome.column("p_i[T=1]") == pytest.approx([math.nan, 0, 0], nan_ok=True, abs=0)
    assert outcome.column("p_i[T=2]") == pytest.approx([1, float(exp(-44)), float(exp(-46))], rel=1e-6, abs=0)


def test_cases_that_cover_the_line_are_proved():
    assert actcli.check_monotonic(cases(r"x & x \ge 0", r"e^x - 1 & x < 0")).verdict == "increasing"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        *(
            (text, "two ways")
            for text in (
                "$1/2x$",
                r"x/2\pi",
                r"\tanh x/2",
                r"\ln 2x",
                "$x^10$",
                "$e^-x$",
                r"2\frac{1}{2}x",
                "$1e-3x$",
                "${1+x}^2$",
                "$2{x+1}$",
                r"\log(x)^2",
                "$|2|x|-1|$",
                r"\exp^{-1}(x)",
                r"\max(0, x) (3)",
                r"\alpha_+ x",
                r"\tanh^{(2)}(x)",
                r"\sin{\pi}x",
                r"\tanh{x}^2",
                r"\max(0,1x, x)",
                r"\frac{e^2x - 1}{e^2x + 1}",
                r"\sqrt{x}\,(x > 0)",
                r"\tanh(w^T x)",
                r"\tanh(x^{(2)})",
                "|x| % 2",
                cases("1 & x < -1, x > 1", r"0 & \text{else}"),
            )
        ),
        (r"x\phi(x)", "'phi' is not a known function"),
        (r"\alpha(x)", "'alpha' is not a known function"),
        (r"x\theta(-x)", "'theta' is not a known function"),
        (r"\frac{d}{dx} \tanh x", "a derivative"),
        (r"f(x) = \tanh z", "the variable x is not in the formula"),
        (r"f(x) = 2\,\text{ELU}(x), \alpha = 3", "'alpha' has a value, but"),
        (r"\sigma(x - 1) + \sigma", "both a function and a parameter"),
        (r"\sum_j e^{x_j}", "a sum"),
        *(
            (rf"\frac{{e^{{x_i}}}}{{{below}}}", "a sum")
            for below in (
                r"\sum_{j=1}^{i} e^{x_j}",
                r"\sum_{j \ne i} e^{x_j}",
                r"\sum_{j=2}^K e^{x_j}",
                r"\sum_{j=1}^{K-1} e^{x_j}",
                r"\sum_{j=1}^3 e^{x_j}",
                r"\sum_j e^{x_i}",
                r"\sum_j e^{2x_j}",
                r"1 + \sum_j e^{x_j}",
            )
        ),
        (r"\frac{e^{jx_i}}{\sum_j e^{jx_j}}", "a sum"),
        (r"\frac{e^{w_j x_i}}{\sum_j e^{w_j x_j}}", "a sum"),
        (r"\int_0^x t", "an integral"),
        (r"\max(0,01x; x)", "decimal point"),
        (r"\hat{x + 1}", "the command .hat"),
        (r"f(x) = 1 \text{ if } x = 0", "outside cases"),
        (r"f(x) = \ln x, \quad x > 1", "after the formula"),
        (r"f(x) = \max(0, x) = |x|", "differ"),
        (r"\log y = \tanh x", "different parameters"),
        (cases(r"1 & x \ge 0", r"0 & x \le 0"), "hold at 0"),
        (cases("6 & x > 6", "x & x > 0"), "hold around"),
        (cases("1 & x > 0", r"0 & \sin x > 0"), "overlap"),
        (cases("x", "0 & x < 0"), "no condition"),
        (cases(r"x & x > 1 \ a & \text{else}"), "run together"),
        (r"$g(x) = \sigma(x)$ where $\sigma$ is tanh", "after the formula"),
        (r"$g(x) = \log(x)$, the logarithm is binary", "after the formula"),
        (r"\tanh x, ()", "after the formula"),
        (r"\frac{x}{2", "no partner"),
        (r"f(x) = g(x) + 1, \quad g(x) = g(x) + 1", "defined by itself"),
        (r"\sqrt{" * 1000 + "x" + "}" * 1000, "nested"),
    ],
)
def test_what_is_ambiguous_or_unknown_is_refused(text, named):
    with pytest.raises(actcli.Error, match=named):
        actcli.function(text)


@pytest.mark.parametrize(
    "text", ["x^2", "(x > 0)|(x < -1)", "x + \\\n 1", r"return x;  // e^{x}", r"x  #\alpha"]
)
def test_code_is_not_taken_for_latex(text):
    assert not is_latex(text)
