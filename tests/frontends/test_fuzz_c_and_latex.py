"""Any text gives a tree or an Error, also at the limits and from a stack that is already deep."""

import random
import re
from contextlib import suppress

import pytest

from actcli.errors import Error
from actcli.formula.tree import ONE, Node
from actcli.frontends import c, latex
from actcli.frontends.formula.binding import Binder, parameters

SEEDS = {
    c: [
        "#define K(a, b) (a##b + 0x1p-2f)\n#if defined(A) || 1\n"
        "float f(float x, int n = 2) { return K(1, 0) * x / n; }\n#endif",
        "template <class T, int N = 1> struct S : B { T a; S(T b = 1) : a(b) {}"
        " T operator()(const T& x) const {"
        " using U = T; U y(x); if (x > a) y *= (T)N; else { return std::max<T>(x, 0); } return y; } };",
        "namespace n { const double k = 2; auto g = [](double v) -> int { return v; }; } typedef float r;"
        " r f(r x) { int i = n::g(x) % 3, j; j = i++;"
        " return !i ? fmodf(x, 2) : static_cast<r>(j << 1) + M_PI; }",
        "y = x < 0 && x > -1 ? expf(x) - 1.f : fmaf(x, 010, std::numeric_limits<float>::min());",
    ],
    latex: [
        r"\[ f(x; a) = \begin{cases} \frac{x}{2} & \text{if $|x| \le a$} \\[1ex]"
        r" e^{-x^2} & \text{else} \end{cases} \]",
        r"y = \sqrt[3]{x}\,\mathbb{1}_{x \in [0, \infty)} + \log_2 \left| x \right|"
        r" \approx \tanh^{-1} x, \quad b = 2",
        r"{\rm g}(z) = \max\{z_+, \beta_{1} s(z)\} = {1 \over z},"
        r" \text{ where } s(u) = \operatorname{ELU}(u, 2)",
        r"\left\{\begin{array}{ll} 1 & 0 < x < \pi \\ \lfloor x \rfloor"
        r" & x \ne 1 \text{ or } x > 2 \end{array}\right.",
    ],
}


def mutants(language, seed, count):
    rng = random.Random(seed)
    texts = [re.findall(r"\\?\w+|\s+|.", text) for text in SEEDS[language]]
    pool = [word for text in texts for word in text] + list("\0\\\"'é²٣%@\ud800")
    for _ in range(count):
        words = list(rng.choice(texts))
        for _ in range(rng.choice([1, 1, 2, 6])):
            start = rng.randrange(len(words) + 1)
            words[start : start + rng.choice([0, 1, 1, 3, 20])] = rng.choices(
                pool, k=rng.choice([0, 1, 1, 2])
            )
        yield "".join(words)


def tree_or_none(language, text, depth=0):
    if depth:
        return tree_or_none(language, text, depth - 1)
    with suppress(Error):
        reading = language.read(text)
        return Binder(reading, dict.fromkeys(parameters(reading, ())[0], ONE), exact=True).whole()
    return None


@pytest.mark.parametrize("language", [c, latex])
def test_damaged_text_gives_a_tree_or_an_error(language):
    outcomes = {type(tree_or_none(language, text)) for text in mutants(language, seed=1, count=250)}
    assert outcomes == {Node, type(None)}


@pytest.mark.parametrize(
    ("language", "whole", "before", "after"),
    [
        *(
            (c, "float f(float x) {{ return {}; }}", *pair)
            for pair in (("expf(", ")"), ("x ? 1 : ", ""), ("T(", ")"))
        ),
        *(
            (c, "float f(float x) {{ {} return 1; }}", *pair)
            for pair in (("if (x) ", ";"), ("if (x) return x; else ", ";"), ("{", ";}"))
        ),
        *(
            (latex, "{}", *pair)
            for pair in ((r"\tanh(", ")"), ("|", "|"), (r"\sin ", ""), (r"\text{", "}"), ("e^{", "}"))
        ),
        (latex, "{}", r"\begin{cases} 1 & 0 < ", r"\end{cases}"),
    ],
)
def test_no_depth_overflows_the_stack(language, whole, before, after):
    trees = [
        tree_or_none(language, whole.format(before * n + "x" + after * n), 100) for n in (2, 48, 97, 195, 300)
    ]
    assert isinstance(trees[0], Node)
