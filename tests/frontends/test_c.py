import math
import pickle
from pathlib import Path

import mpmath
import numpy as np
import pytest

import actcli
from actcli.frontends.c_or_latex import is_c
from tests.conftest import DATA, write

KERNELS = """#include <math.h>
#define EDGE 3.0f

static inline float fast_tanh(float v) {
    if (v > EDGE) return 1.f;
    if (v < -EDGE) return -1.f;
    const float s = v * v;  /* shared by both polynomials */
    return v * (27.f + s) / fmaf(0x1.2p3f, s, 27.f);
}
void apply(float *to, int count) { for (int i = 0; i < count; i++) to[i] = fast_tanh(to[i]); }
float half_wrong(float x) { return 1 / 2 * x; }
"""
INPUTS = DATA / "inputs"
POINTS = [-3.5, -1, -0.25, 0, 0.5, 2.5, 7]


def body(statements):
    return f"float f(float x) {{ {statements} }}"


def sigmoid(x):
    return 1 / (1 + mpmath.exp(-x))


@pytest.mark.parametrize(
    ("code", "meaning"),
    [
        ("x > 0 ? x : 0.01f*x", lambda x: max(x, x / 100)),
        (
            "__my_inline__ half f(half h) { return __hmul(h, hrcp(0.5h + hexp(h))); }",
            lambda x: x / (0.5 + mpmath.exp(x)),
        ),
        ("expf(v)/2", lambda x: mpmath.exp(x) / 2),
        ("return 7/2*x + -7/2 + -7%2 + 010;", lambda x: 3 * x - 3 - 1 + 8),
        ("float s = x*x; s += 1.f; y = 2*s;", lambda x: 2 * (x * x + 1)),
        ("(int)x + roundf(x) + rintf(x)", lambda x: int(x) + int(x + math.copysign(0.5, x)) + round(x)),
        ("(-1 < x < 1) + (x && 5.f)", lambda x: (x <= -1) + (x != 0)),
        ("x < 1 || x > (2) ? -x : (x)-1", lambda x: -x if x < 1 or x > 2 else x - 1),
        ("M_2_SQRTPI * M_SQRT1_2 * x", lambda x: mpmath.sqrt(2 / mpmath.pi) * x),
        ("fmodf(x, 2) + cbrtf(x*x*x) + copysignf(2, x)", lambda x: math.fmod(x, 2) + x + math.copysign(2, x)),
        (
            "__fdividef(x, __fadd_rn(1, __expf(-x))) + __saturatef(x)",
            lambda x: x * sigmoid(x) + min(max(x, 0), 1),
        ),
        ("#define RAMP(v) ((v) > 0 ? (v) : 0)", lambda x: max(x, 0)),
        ("#define A 1+2\n#define SQ(v) \\\n v*v\n" + body("return A*SQ(x+1);"), lambda x: 1 + 2 * x + x + 1),
        (
            "#define F(n) n##f\n#define K 2\n" + body("\n#if K > 1\nreturn F(exp)(x);\n#endif\nreturn 0;"),
            mpmath.exp,
        ),
        ("#ifndef M_PI\n#define M_PI 3\n#endif\n" + body("return M_PI*x;"), lambda x: mpmath.pi * x),
        (
            body("float y = 1; { float y = 2; y *= x; } if (x > 0) y = 3; return y;"),
            lambda x: 3 if x > 0 else 1,
        ),
        (
            body("float y; if (x > 0) { if (x > 1) return 9; y = x; } else y = 4; return y;"),
            lambda x: 9 if x > 1 else x if x > 0 else 4,
        ),
        (body("int k = x; k /= 2; bool b = x; return k + b;"), lambda x: int(int(x) / 2) + (x != 0)),
        ("int cut(int n) { return n * 1.5; }\n" + body("return cut(x);"), lambda x: int(int(x) * 1.5)),
        (
            "[](double z) { return std::clamp(z, -1., 2.) + std::abs(z); }",
            lambda x: min(max(x, -1), 2) + abs(x),
        ),
        (
            "template <class U> MY_HD U f(const U& x) { U y(x); return (U)-y + U{1} / (U)(2); }",
            lambda x: 0.5 - x,
        ),
        (
            "typedef float real32; [[nodiscard]] real32 f(real32 x) noexcept { return (real32)1 / 4 * x; }",
            lambda x: x / 4,
        ),
        (
            """namespace act { constexpr float kScale = 2;
         template <typename T> struct Gate { T operator()(T v) const { return T(1) / (1 + exp(-v)); } };
         template <typename T> struct Gated {
             static constexpr T half = static_cast<T>(0.5);
             __device__ T operator()(T v) const { Gate<T> gate; return half * v * gate(act::kScale * v); }
         }; }""",
            lambda x: x / 2 * sigmoid(2 * x),
        ),
        (
            "float g(float x) { return 1; } float g(double x) { return 2; }\n"
            + body("return g(x) + 4 * g(x + 1.);"),
            lambda x: 9,
        ),
        ("enum Steps { TWO = 2, THREE };" + body("return THREE / TWO * x;"), lambda x: x),
        (
            "namespace a { float expf(float v) { return 1 + v; } } inline namespace b { const int k = 3; }"
            "namespace c { using a::expf; float f(float x) { return k / 2 * expf(x); } }",
            lambda x: 1 + x,
        ),
        (
            "float f(float v, const void** unused, unsigned x) { (void)unused; return 2 * v; }",
            lambda x: 2 * x,
        ),
        (
            "private: float a = 2; float f(const float& v) { ((void)0); return a * abs(v); }",
            lambda x: 2 * abs(x),
        ),
        ("float f(float slope = 2, float v = 0) { return slope * v + slope; }", lambda x: 2 * x + 2),
        ("float y = X * 2.f; y++;", lambda x: 2 * x + 1),
        ("y = 1.f; if (x > 0) { y = x; float t = 2; t += y; }", lambda x: x if x > 0 else 1),
        ("float f(int x = 3, float v = 0) { return x / 2 + v; }", lambda x: 1 + x),
        (
            "#define N 4\nstatic const double c[N] = {1, 2, 3};"
            + body("float p = c[N - 1]; for (int i = N - 2; i >= 0; --i) p = fmaf(p, x, c[i]); return p;"),
            lambda x: 1 + 2 * x + 3 * x * x,
        ),
        (
            "static float c[] = {1, 2};"
            + body(
                "float p = 0; for (size_t i = 0; i < sizeof(c)/sizeof(c[0]); i++) p = p*x + c[i]; return p;"
            ),
            lambda x: x + 2,
        ),
        (
            "struct P { static constexpr int c[2] = {7, 2};"
            "float f(float x) { float p = c[0] / c[1]; for (const auto& k : c) p = p*x + k; return p; } };",
            lambda x: (3 * x + 7) * x + 2,
        ),
        (
            body("float t[] = {0, 1}; int i; for (i = 0; i < 2; i++) if (x < t[i]) return i; return i;"),
            lambda x: 0 if x < 0 else 1 if x < 1 else 2,
        ),
        (body("int n = 3; float p = 1; while (n--) p *= x; return p + n;"), lambda x: x**3 - 1),
        ("float y = 1; for (int i = 0; i < 2; i++) y = y*x + 1;", lambda x: (x + 1) * x + 1),
        (
            body("float y = 5; if (x < 0) y = 1; else if (x < 1) return 2; else if (x < 3) y = 3; return y;"),
            lambda x: 1 if x < 0 else 2 if x < 1 else 3 if x < 3 else 5,
        ),
    ],
)
def test_code_means_what_it_means_in_c(code, meaning):
    expected = [float(meaning(x)) for x in POINTS]
    assert actcli.function(code)(POINTS) == pytest.approx(expected, rel=1e-12, abs=1e-14)


def test_a_function_is_picked_from_among_others_that_cannot_be_read(run):
    write("kernel.c", KERNELS)
    outcome = run("eval", "kernel.c:fast_tanh", "kernel.c:half_wrong", "--x", 1, "--format", "csv")
    assert outcome.column("fast_tanh") == pytest.approx([7 / 9])
    assert outcome.column("half_wrong") == [0]
    assert "divides integers" in outcome.err
    assert run("eval", "kernel.c", "--x", 1).is_refusal("fast_tanh, half_wrong", "FILE:NAME")
    assert run("eval", "kernel.c:fast_tan", "--x", 1).is_refusal("'fast_tanh'?")
    assert run("eval", "kernel.c:apply", "--x", 1).is_refusal("line 10", "pointer")


@pytest.mark.parametrize(
    "code",
    [
        "float f(float slope = 0.25f, float x = 0) { return x < 0 ? slope * x : x; }",
        "float slope = 0.25; float f(float v) { return fmaxf(v, slope * v); }",
        "struct L { float a_; L(float slope = .25f) : a_(slope) {}"
        " float forward(float v) { return MAX(v, a_*v); } };",
    ],
)
def test_arguments_globals_and_members_are_parameters_with_defaults(code):
    assert actcli.function(code)([-4, 4]).tolist() == [-1, 4]
    assert actcli.function(code, slope=0.5)([-4, 4]).tolist() == [-2, 4]


def test_abs_and_exp_follow_the_language_of_the_file():
    code = body("return abs(x) + (exp(x * 1e-9f) > 1);")
    assert actcli.function(write("a.c", code))([2.5], dtype="float32") == 3
    assert actcli.function(write("a.cu", code))([2.5], dtype="float32") == 2.5
    guarded = body("\n#ifdef __cplusplus\nx += 1;\n#endif\nreturn x;")
    assert [actcli.function(write(name, guarded))([0])[0] for name in ("b.c", "b.cpp")] == [0, 1]
    with pytest.raises(actcli.Error, match="fabsf"):
        actcli.function(code)


@pytest.mark.parametrize(
    ("before", "after", "is_read"),
    [
        ("#include <iostream>", "", False),
        ("#include <cstdlib>", "", False),
        ('#include "unseen.h"', "", False),
        ("#include <cmath>", "int main() { using namespace std; }", False),
        ("#include <cmath>\nvoid g() { using std::abs; }", "", False),
        ("#include <cmath>\nusing namespace std;", "", True),
        ("#include <cmath>\nusing std::abs;", "", True),
        ("#include <cmath>\n#include <stdlib.h>", "", True),
        ("#include <math.h>", "", True),
    ],
)
def test_abs_is_read_only_where_cpp_surely_takes_a_float(run, before, after, is_read):
    outcome = run("eval", write("a.cpp", f"{before}\n{body('return abs(x);')}{after}"), "--x", -0.5)
    assert outcome.column("f") == [0.5] if is_read else outcome.is_refusal("std::abs", "--run")


def test_softsign_with_the_integer_abs_is_not_proved(run):
    assert run("check-monotonic", INPUTS / "softsign.cpp").is_refusal("abs cuts a float")


@pytest.mark.parametrize("name", ["horner", "table"])
def test_coefficients_in_an_array(name):
    expected = [0.1333 * x**5 - 0.3333 * x**3 + x for x in POINTS]
    assert actcli.function(f"{INPUTS}/kernels.c:{name}")(POINTS) == pytest.approx(expected, rel=1e-12)


def test_a_header_beside_the_file_is_read():
    function = actcli.function(str(INPUTS / "configured.c"))
    assert (function(-1), function.notes) == (-0.1, ())
    assert function.definition.sources == (str(INPUTS / "configured.c"), str(INPUTS / "config.h"))


def test_headers_include_others_and_lend_their_functions(run):
    Path("lib").mkdir()
    write(
        "lib/a.h", '#pragma once\n#include "b.h"\nfloat twice(float v) { return K*v; } float no(float v) {}'
    )
    write("lib/b.h", '#ifndef B_H\n#define B_H\n#include "a.h"\nconst float K = 2;\n#endif')
    write("k.c", '#include "lib/a.h"\n#include "lib/b.h"\n' + body("return twice(x) + 1;"))
    outcome = run("eval", "k.c", "k.c:twice", "--x", 3)
    assert (outcome.column("f"), outcome.column("twice"), outcome.err) == ([7], [6], "")
    assert run("eval", write("self.c", '#include "self.c"\n'), "--x", 3).is_refusal("include guard")


def test_an_if_that_a_missing_header_may_decide_is_refused(run):
    write("k.c", (INPUTS / "configured.c").read_text())
    assert run("eval", "k.c", "--x", -1).is_refusal("'USE_LEAKY'", "'config.h' was not found")


@pytest.mark.parametrize(
    ("expression", "calls"),
    [
        ("sqrtf(x) + fmaf(x, x, 1) + fabsf(x) + fminf(x, 1) + copysignf(1, x) + floorf(x) + (int)x", ()),
        ("roundf(x) + ldexpf(x, 2) + fmodf(x, 2) + __fdiv_rn(1, x) + __frsqrt_rn(x) + __saturatef(x)", ()),
        ("tanhf(x) + std::erf(x) + pow(x, 3) + tanhf(2*x)", ("tanhf", "std::erf", "pow")),
        ("__fdividef(1, __expf(x)) + rsqrtf(x) + hypotf(x, 1)", ("__expf", "__fdividef", "rsqrtf", "hypotf")),
        ("hsqrt(__hadd(x, hrcp(x)))", ("hrcp", "hsqrt")),
        ("0 ? expf(x) : x*x", ()),
    ],
)
def test_calls_whose_rounding_is_a_librarys_are_listed(expression, calls):
    assert actcli.function(body(f"return {expression};")).definition.origin.library_calls == calls


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("fmaxf(sqrtf(x), 0.5f)", [0.5, 2]),
        ("fminf(3, log2f(x))", [3, 2]),
        ("fmaxf(asinf(x), -2)", [-2, -2]),
        ("sqrtf(x) > 1 ? 1 : 5", [5, 1]),
        ("powf(x, 0.5f) != 2", [1, 0]),
        ("isnan(logf(x)) ? 0 : x", [0, 4]),
    ],
)
def test_fmax_and_comparisons_drop_a_nan(expression, values):
    function = actcli.function(body(f"return {expression};"))
    assert function([-4, 4]).tolist() == function([-4, 4], dtype="float32").tolist() == values


def test_a_variable_takes_its_template_arguments():
    code = "template <class T> struct K { static constexpr T c[] = {0.1}; };" + body(
        "return K<double>::c[0]*x;"
    )
    x = np.arange(1, 100, dtype=np.float32)
    assert actcli.function(code)(x, dtype="float32").tolist() == np.float32(0.1 * np.float64(x)).tolist()


@pytest.mark.parametrize(
    ("test", "value"),
    [("__STDC_VERSION__ >= 199901L", 2), ("defined(INFINITY)", 2), ("FLT_MANT_DIG == 24", None)],
)
def test_an_if_knows_what_a_compiler_defines_or_is_refused(run, test, value):
    write("flag.c", body(f"\n#if {test}\nreturn 2*x;\n#else\nreturn x;\n#endif\n"))
    outcome = run("eval", "flag.c", "--x", 1)
    assert outcome.column("f") == [value] if value else outcome.is_refusal("#if")


def test_a_template_takes_the_format_and_a_float_literal_widens_it():
    nudged = "template <typename T> T f(T x) {{ return x + {} - x; }}".format
    assert actcli.function(nudged("T(0.001)"))([1], dtype="bfloat16") == 0
    assert actcli.function(nudged("0.001f"))([1], dtype="bfloat16") == pytest.approx(0.001, rel=0.01)
    assert actcli.function(nudged("0.25f"))([2.0**40], dtype="float64") == 0.25


def test_what_c_leaves_undefined_has_no_value():
    assert np.isnan(actcli.function(body("if (x > 0) return 1;"))([-1, 1])).tolist() == [True, False]
    assert np.isnan(actcli.function("x < 0 ? NAN : x")([-1, 1])).tolist() == [True, False]
    assert np.isnan(actcli.function("(int)x + 0.f")([3e9, 2e9])).tolist() == [True, False]


def test_the_branch_of_an_if_that_a_compiler_flag_decides_is_named(run):
    outcome = run(
        "eval", body("\n#ifdef FAST\nreturn 1;\n#else\nreturn 2;\n#endif\n"), "--x", 0, "--format", "csv"
    )
    assert outcome.column("f") == [2]
    assert "'FAST' to be undefined" in outcome.err


def test_c_is_proved_and_pickled():
    function = pickle.loads(
        pickle.dumps(actcli.function(body("if (x <= 0) return 0; if (x >= 0) return x;")))
    )
    assert actcli.check_monotonic(function).verdict == actcli.check_monotonic("relu").verdict


@pytest.mark.parametrize(
    ("code", "named"),
    [
        (body("while (x > 1) x /= 2; return x;"), "a loop"),
        (body("return *(int*)&x;"), "a pointer"),
        (body("union { float f; int i; } u; return x;"), "a bit cast"),
        (body("return __float_as_int(x);"), "a bit cast"),
        (body("const float c[2] = {1, 2}; return c[x > 0];"), "an index that is not constant"),
        (body("const float c[2] = {1, 2}; return c[2];"), "beyond the array"),
        (body("float c[2] = {1, 2}; c[0] = x; return c[0];"), "an array"),
        ("float c[] = {1}; void set(void) { c[0] = 2; }" + body("return c[0]*x;"), "may change"),
        (body("for (size_t i = 2; i >= 0; i--) x *= 2; return x;"), "wrap"),
        (body("for (unsigned i = 0; i < 2; i++) x *= i - 1; return x;"), "wrap"),
        (body("for (int i = 0; i < 3; i++) { if (x > 1) break; x *= 2; } return x;"), "break"),
        (body("for (int i = 0; i < 3; i++) { if (x > 1) i++; x *= 2; } return x;"), "not fixed"),
        (body("for (int i = 0; i < 3; ) ; return x;"), "steps"),
        (body("return x ^ 2;"), "pow"),
        (body("return x < 0 ? -f(-x) : x;"), "recursion"),
        (body("unsigned n = 1; return n - 2;"), "'unsigned'"),
        (body("return x - 1u;"), "'1u'"),
        (body("static float last = 0; last += x; return last;"), "outlives"),
        (body("static float first = x; return first;"), "static"),
        (body("float y; return y;"), "before it has a value"),
        (body("return (x = 1) + x;"), "an assignment inside"),
        (body("return sigmoid(x);"), "'sigmoid' is not defined"),
        (
            "float bump(float& v) { v += 1; return v; }\n" + body("return bump(x) + x;"),
            "line 1: an assignment",
        ),
        (body("float y(expf(x)); return y;"), "Give the value with ="),
        (body("(void)(x = 2); return x;"), "'void'"),
        (body("return fminf(x, std::numeric_limits<float>::infinity());"), "FLT_MAX"),
        ("struct F { F(float a) {} void f(float x, float& y) { y = x; } };", "returns void"),
        ("const int k = 1; namespace a { const int k = 2; }" + body("using a::k; return k*x;"), "a using"),
        (
            "float g(double v) { return 1; }" + body("return g(x);") + "float g(float v) { return 2; }",
            "which 'g'",
        ),
        (
            "template <class U> struct G { static U g(U v) { return v; } };"
            "template <> struct G<int> { static float g(float v) { return 0; } };"
            + body("return G<float>::g(x);"),
            "which 'g'",
        ),
        (
            "struct B { virtual float h(float v) { return v; } float g(float v) { return h(v); } };"
            "struct D : B { float h(float v) { return 0; } float f(float v) { return g(v); } };",
            "overrides",
        ),
        (
            "struct B { float a = 1; }; struct D : B { D() { a = 3; } float f(float v) { return a * v; } };",
            "'a' has no value",
        ),
        ("if (x > 0.f) { y = x; t = 1; }", "which variable holds the result"),
        ("const int k = 1; namespace a {" + body("return k*x;") + "const int k = 2; }", "which 'k'"),
        (
            "struct F { float a; F(Options* o) : a(o->a) {} float f(float v) { return a*v; } };",
            "'a' has no value",
        ),
        ("fixed f(fixed x) { return x / 2; }", "typedef"),
        (body("return " + "(" * 3000 + "x" + ")" * 3000 + ";"), "nested"),
        (
            "".join(f"#define M{n}(v) M{n + 1}(v v v v)\n" for n in range(40)) + body("return M0(x);"),
            "tokens",
        ),
        (
            "float g0(float x) { return x; }"
            + "".join(f"float g{n + 1}(float x) {{ return g{n}(x) * g{n}(x); }}" for n in range(25)),
            "steps",
        ),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(code, named):
    with pytest.raises(actcli.Error, match=named):
        actcli.function(code)


@pytest.mark.parametrize(
    "text",
    [
        "x//2",
        "max(half *x, 0)",
        "T if x > 0 else 1",
        "s = x  # why? a: b\ns*s",
        "return x*x",
        "x | (x > 0)",
        "f*x",
    ],
)
def test_python_is_not_taken_for_c(text):
    assert not is_c(text)
