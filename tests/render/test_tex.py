from pathlib import Path

import pytest

import actcli
from actcli.formula.typeset import typeset


@pytest.mark.parametrize(
    ("formula", "latex"),
    [
        ("gelu", r"x\,\Phi(x)"),
        ("x/(1+exp(-1.702*x))", r"\frac{x}{1 + e^{-1.702\,x}}"),
        ("x-(x+1)", r"x - \left(x + 1\right)"),
        ("(-x)**2*3", r"\left(-x\right)^{2} \cdot 3"),
        ("x*(-2)", r"x\,\left(-2\right)"),
        ("2*expm1(x)", r"2\,\left(e^{x} - 1\right)"),
        ("(x**2)**(1/3)", r"\left(x^{2}\right)^{\frac{1}{3}}"),
        ("max(abs(x), 1)", r"\max\left(\left|x\right|, 1\right)"),
        ("2 if x >= 1 else x", r"\left\{\begin{array}{ll}2 & x \ge 1 \\ x & x < 1\end{array}\right."),
    ],
)
def test_formulas(formula, latex):
    assert typeset(actcli.function(formula).definition.exact_tree()) == latex


def test_a_table_of_properties(run):
    assert run("describe", "leaky_relu", r"50% & \input{a}_$#=silu", "-o", "t.tex").status == 0
    text = Path("t.tex").read_text()
    assert text.startswith(r"\begin{tabular}{") and text.endswith("\\end{tabular}\n")
    assert r"leaky\_relu" in text and r"$x\,\sigma(x)$" in text and r"$\infty$" in text
    assert r"50\% \& {\textbackslash}input\{a\}\_\$\#" in text


def test_any_table(run):
    assert run("eval", "[a]=exp(x)", "--x", "-50,nan", "-o", "t.tex").status == 0
    assert Path("t.tex").read_text().splitlines()[2:6] == [
        r"x & {}[a] \\",
        r"\hline",
        r"$-50$ & $1.92874984796 \times 10^{-22}$ \\",
        r"$\mathrm{NaN}$ & $\mathrm{NaN}$ \\",
    ]
