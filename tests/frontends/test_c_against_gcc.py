"""Seeded random programs give, under float32, the bits that gcc's code gives."""

import ctypes
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import actcli

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")

NUMBERS = "0 1 2 3 7 010 0.f 1.f 0.1f 1e-3f 2.5f 0x1.8p-2f 3e37f 1e-41f 0.1 0.5 1e-7 3. M_PI M_SQRT1_2 THIRD"
# Only functions that IEEE 754 makes exact, or has rounded correctly, have one right answer.
FUNCTIONS = {1: "sqrt fabs floor ceil trunc round", 2: "fmax fmin", 3: "fma"}
WRITTEN = [
    "return x * (27.f + x*x) / fmaf(0x1.2p3f, x*x, 27.f);",
    "return (x + 12582912.f) - 12582912.f;",
    "return 1.00000005960464477539062500001f * x;",  # rounds down if it goes through a double
    "return 1 / (0 * x) + 1 / (float)(int)(x / (1 + fabsf(x)));",
    "return copysignf(2, x * 0) + !signbit(x * 0.f);",
    "float e = x * 3e38f * 9; return isinf(e) ? 1 : isnan(0 / x) ? 2 : isfinite(e) ? 3 : 4;",
    "float n = sqrtf(x); return (n < 1) + 2 * (n >= 1) + 4 * (n != n) + 8 * !n + fmaxf(n, -16);",
    "int k = (int)fminf(fmaxf(x, -99), 99); return k / 4 + k % 3 * 100 + abs(k) + 16777217 * (x > 1);",
    "return fmodf(x, 0.75f) + ldexpf(x, -3) + rintf(x);",
    "const float c[4] = {.1, -1./3, 1}; float p = 0; for (int i = 0; i < 4; i++) p = p*x + c[i]; return p;",
    "const double c[] = {0.1, 0.7f}; for (unsigned i = 0; i < 2; i++) if (x < c[i]) x *= c[1 - i]; return x;",
    "return x * sqrtf(2) + sqrt(3.f) * x;",
    "return exp(x / 64) - 1 + tanh(x);",  # in double, so that the library's last bit does not show
]


def expression(rng, names, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(names if rng.random() < 0.6 else NUMBERS.split())
    a, b, c = (expression(rng, names, depth - 1) for _ in range(3))
    count = rng.choice([1, 1, 2, 3])
    return rng.choice(
        [
            f"{a} {rng.choice('+-*')} {b}",
            f"({a}) {rng.choice('+-*')} ({b})",
            f"({a}) / (x + {b} * 1.f)",
            f"({a} {rng.choice(['<', '<=', '>', '>=', '==', '!=', '&&', '||'])} {b} ? {b} : {c})",
            f"({a} < {b})",
            f"({rng.choice(['-', '!', '(float)', '(double)'])}({a}))",
            f"{rng.choice(FUNCTIONS[count].split())}{rng.choice(['', 'f'])}({', '.join([a, b, c][:count])})",
        ]
    )


def statements(rng, names, depth):
    lines, names = [], list(names)
    for name in rng.sample("abc", rng.randint(1, 3)):
        value = expression(rng, [other for other in names if other != name], 2)
        if depth and rng.random() < 0.4:
            then, otherwise = (statements(rng, names, depth - 1) for _ in range(2))
            early = rng.choice(["", f"return {rng.choice(names)} + 1;"])
            lines.append(f"if ({value} > 0.5f) {{ {then[0]} {early} }} else {{ {otherwise[0]} }}")
        elif rng.random() < 0.5:
            lines.append(f"{rng.choice(names)} {rng.choice(['=', '+=', '-=', '*='])} {value};")
        else:
            lines.append(f"{rng.choice(['float', 'double'])} {name} = {value};")
            names.append(name)
    return " ".join(lines), names


def programs(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        code, names = statements(rng, ["x"], 1)
        yield f"{code} return {expression(rng, names, 2)} + {names[-1]};"


def disagreements(bodies):
    head = "#include <math.h>\n#include <stdlib.h>\n#define THIRD 1.f / 3\n"
    sources = [f"float f{n}(float x) {{ {body} }}\n" for n, body in enumerate(bodies)]
    Path("all.c").write_text(head + "".join(sources))
    flags = ["-O0", "-ffp-contract=off", "-fno-builtin", "-frounding-math", "-w", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, "all.c", "-o", "all.so", "-lm"], check=True)
    library = ctypes.CDLL(str(Path("all.so").absolute()))
    edges = [0, 1, -1, 0.5, 2.5, -2.5, 0.1, 1e-40, -1e-30, 3e38, -1e20]
    x = np.float32([*edges, *np.random.default_rng(0).normal(0, 3, 60)])
    for n, source in enumerate(sources):
        compiled = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_float)((f"f{n}", library))
        expected = np.array([compiled(point) for point in x])
        Path(f"f{n}.c").write_text(head + source)
        found = actcli.function(f"f{n}.c")(x, dtype="float32")
        wrong = (found != expected) & ~(np.isnan(found) & np.isnan(expected))
        if wrong.any():
            yield source, x[wrong][0], found[wrong][0], expected[wrong][0]


def test_float32_matches_gcc_bit_for_bit():
    assert not list(disagreements([*WRITTEN, *programs(seed=1, count=60)]))
