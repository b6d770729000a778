import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import actcli
from actcli.formula.typeset import typeset
from actcli.render.tex_text import escaped
from tests.conftest import ROOT, write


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


def test_typed_math_is_set_in_math_mode_and_a_files_is_not(run):
    path = write("a.yaml", r"data: [{name: '$\beta$', x: [1]}, {name: '$\alpha$ b', x: [1]}]")
    assert run("eval", r"$\alpha$=relu", path, "-d", "-o", "t.tex").status == 0
    header, _, first, second = Path("t.tex").read_text().splitlines()[2:6]
    assert header == r"trace & x & $\alpha$ & d\_$\alpha$ \\"
    assert first.startswith(r"\${\textbackslash}beta\$ &") and second.startswith(r"\${\textbackslash}alpha")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("<|endoftext|>", r"\textless{}\textbar{}endoftext\textbar{}\textgreater{}"),
        ("▁the", r"\rule{0.5em}{0.12em}the"),
        (" the", r"\textvisiblespace{}the"),
        ("a---b''", "a-{}-{}-b'{}'"),
        ("cafe\u0301", r"caf\'e"),
    ],
)
def test_tokens_keep_their_signs(text, latex):
    assert escaped(text) == latex


@pytest.mark.parametrize("label", ["中", "д", "«a»", "😀"])
def test_what_needs_a_package_is_refused(run, label):
    write("t.tex", "old")
    assert run("eval", f"{label}=relu", "-o", "t.tex").is_refusal("U+", "without a package")
    assert Path("t.tex").read_text() == "old"


def test_a_wide_table_loses_no_column(run):
    names = ["relu", "gelu", "silu", "mish", "tanh", "sigmoid"]
    assert run("eval", *names, "-dd", "--x", "0.123456789", "-o", "t.tex").status == 0
    text = Path("t.tex").read_text()
    assert all(rf"d2\_{name}" in text for name in names) and "$0.123456789$" in text


def pdflatex(*bodies):
    preamble = r"\documentclass{article}\setlength{\textwidth}{5.5in}\begin{document}"
    write("paper.tex", "\n\n".join([preamble, *bodies, r"\end{document}"]))
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"], capture_output=True
    )
    return done.returncode, done.stdout.decode(errors="replace")


needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


@needs_latex
def test_tables_fit_a_text_block_of_five_and_a_half_inches(run):
    long = "x*sigmoid(beta*x)+0.000001*tanh(x)*exp(-x*x)+0.000002*tanh(2*x)*exp(-x*x)"
    np.savez("layers.npz", **{"model.language_model.layers.10.mlp." + "W" * 40: np.eye(3) / 7})
    commands = [
        ["describe", "relu", "selu", "gelu_tanh", "xielu", "softmax"],
        ["describe"],
        ["compare", "hardswish", "quick_gelu", "--against", "silu", "--dtype", "float16"],
        ["check-monotonic", long, "x*sin(x)", "--set", "beta=1", "--range", -9, 9],
        ["check-monotonic", "gelu", "--columns", "pieces,witness,same_output"],
        ["eval", long, r"$\sum_i \frac{α}{2} \text{a}$=gelu", "--set", "beta=1,2", "-dd", "--x", "-30,0.1"],
        *(["eval", "gelu", "layers.npz", mode] for mode in ("--summary", "--per-unit", "--per-layer")),
        ["sensitivity", ROOT / "sample_configs/network_near_one.yaml", "--per-unit"],
    ]
    for number, command in enumerate(commands):
        assert run(*command, "-o", f"{number}.tex").status != 2
    status, log = pdflatex(*(rf"\input{{{number}}}" for number in range(len(commands))))
    assert status == 0 and "Overfull \\hbox" not in log, log


@needs_latex
def test_every_character_that_is_not_refused_compiles():
    lines = []
    for code in [*range(0x20, 0x500), *range(0x1E00, 0x2600)]:
        with suppress(actcli.Error):
            lines.append(f"a{escaped(chr(code))}b")
    status, log = pdflatex(*lines)
    assert len(lines) > 300 and status == 0, log


def test_the_end_of_a_solution_is_rounded_inwards(run):
    """The least slope of gelu is -0.12890414518515."""
    assert run("check-monotonic", "gelu(x)+a*x", "--solve", "a", "-o", "t.tex").status == 0
    assert "0.128904145186" in Path("t.tex").read_text()


@pytest.mark.parametrize("name", ["t.tex", "t.csv", "t.json"])
def test_a_written_reason_names_flags(run, name):
    run("check-monotonic", "tanhf(x)", "--dtype", "float8_e5m2", "--columns", "reason", "-o", name)
    text = Path(name).read_text()
    assert "run to measure" in text and "True" not in text


@needs_latex
@pytest.mark.parametrize("command", ["eval gelu", "eval gelu silu mish -dd --points 30", "describe"])
def test_a_long_table_goes_on_over_pages(run, command):
    assert run(*command.split(), "-o", "t.tex").status == 0
    status, log = pdflatex(r"\input{t}")
    assert status == 0 and "Overfull" not in log and "[2]" in log.replace("\n", ""), log


def test_every_tabular_of_a_long_table_has_the_header(run):
    run("eval", "relu", "--range", 1, 100, "--points", 100, "-o", "t.tex")
    text = Path("t.tex").read_text()
    assert text.count("x & relu") == text.count(r"\begin{tabular}") == 3
    assert all(text.count(f"\n${x}$ & ${x}$") == 1 for x in range(1, 101))
