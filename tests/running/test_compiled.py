"""Compiled kernels under --run."""

import os
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

import mpmath
import numpy as np
import pytest

import actcli
from tests.conftest import COMMAND, DATA, spawn, write

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
KERNELS = DATA / "inputs" / "kernels.c"
NARROW = ("--range", 1, 1.001)


@pytest.fixture(autouse=True)
def _default_compiler(monkeypatch):
    for name in ("CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS"):
        monkeypatch.delenv(name, raising=False)


def test_the_errors_are_those_of_a_c_loop(run):
    write(
        "loop.c",
        f"""#include <stdio.h>
        #include "{KERNELS}"
        int main(void) {{
            double worst = 0;
            for (float x = 0.25f; x <= 0.26f; x = nextafterf(x, 1)) {{
                long double inner = sqrtl(2/acosl(-1))*(x + 0.044715L*x*x*x);
                worst = fmax(worst, fabsl(gelu_tanh(x) - x/2*(1 + tanhl(inner))));
            }}
            printf("%.17g", worst);
        }}""",
    )
    subprocess.run(["cc", "-O2", "loop.c", "-o", "loop", "-lm"], check=True)
    expected = float(subprocess.run(["./loop"], capture_output=True, check=True).stdout)
    outcome = run("compare", f"{KERNELS}:gelu_tanh", "--against", "gelu_tanh", "--run", "--range", 0.25, 0.26)
    (row,) = outcome.rows
    assert float(row["max_abs_error"]) == pytest.approx(expected, rel=1e-9)
    assert row["basis"] == "exhaustive" and row["ran"].startswith("cc -O2 (") and "cc -O2" in outcome.err


def test_code_that_no_reader_takes_is_run(run):
    assert run("eval", f"{KERNELS}:bitexp", "--x", 1).is_refusal("--run")
    bits = np.int32(np.float32(12102203) * np.float32(1)) + np.int32(1064866805)
    assert run("eval", f"{KERNELS}:bitexp", "--x", 1, "--run").column("bitexp") == [bits.view(np.float32)]


def test_a_call_takes_any_signature_and_is_promised_its_alignment(run):
    write(
        "rows.h",
        """#include <cstdint>
        template <int Scale> void row(float *out, const float *in, long count) {
            bool is_kept = count % 64 == 0 && (uintptr_t)in % 64 == 0 && (uintptr_t)out % 64 == 0;
            for (long i = 0; i < count; i++) out[i] = is_kept ? Scale*in[i] : 0;
        }""",
    )
    outcome = run("eval", "k=rows.h", "--run", "--call", "row<3>(y, x, n)", "--x", "1,2,-3")
    assert outcome.column("k") == [3, 6, -9]


def test_other_arguments_take_their_settings(run):
    write(
        "k.hpp",
        """namespace act {
        template <class T> T leaky(T slope, T x, int times = 2) { return x > 0 ? x : times*slope*x; }
        struct Twice { float operator()(float v) const { return 2*v; } };
        inline int whole(int code) { return code; }
        }""",
    )
    outcome = run("eval", "k=k.hpp:leaky", "--run", "--x", -1, "--set", "slope=1/4,1")
    assert (outcome.column("k[slope=1/4]"), outcome.column("k[slope=1]")) == ([-0.5], [-2])
    assert run("eval", "k.hpp:leaky", "--run").is_refusal("--set slope=1")
    assert run("eval", "k=k.hpp:Twice", "--run", "--x", 3).column("k") == [6]
    assert run("eval", "k=a*fabsf(x)", "--run", "--x", -3, "--set", "a=2").column("k") == [6]
    assert run("eval", "k=2*fabsf(v)", "--run", "--x", -3).column("k") == [6]
    assert run("eval", "k.hpp:whole", "--run").is_refusal("an integer", "--call")
    assert run("eval", f"{KERNELS}:silu_row", "--run").is_refusal("--call")


def test_a_function_may_come_from_a_header_or_a_macro(run):
    write("k.c", "#include <math.h>\n#define KERNEL(n) float times_##n(float x) { return n*x; }\nKERNEL(3)")
    write("outer.c", '#include "k.c"\nfloat other(float x) { return x; }')
    for name in ("k.c:times_3", "outer.c:times_3"):
        assert run("eval", name, "--run", "--x", 8).column("times_3") == [24]
    assert run("eval", "outer.c:tanhf", "--run").is_refusal("defines no function")


def test_the_users_flags_are_used_and_named(run, monkeypatch):
    write("k.c", "static float k(float x) { return SCALE*x; }\nint main(void) { return missing(); }")
    write("k.c", "int missing(void);\n" + Path("k.c").read_text())
    monkeypatch.setenv("CFLAGS", "-O1 -DSCALE=4 -std=c89 -Wall -Wextra -Werror -Wno-missing-prototypes")
    outcome = run("eval", "k.c:k", "--run", "--x", 2)
    assert outcome.column("k") == [8] and "-DSCALE=4" in outcome.err


def test_fast_math_does_not_reach_actcli(run, monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O2 -ffast-math")
    assert run("eval", f"{KERNELS}:sig", "--run", "--x", 0).column("sig") == [0.5]
    assert np.float32(1e-38) / np.float32(4) > 0


def test_a_shared_library_is_loaded_only_on_request(run):
    subprocess.run(["cc", "-shared", "-fPIC", KERNELS, "-o", "k.so", "-lm"], check=True)
    assert run("eval", "k.so:shrink", "--x", 2).is_refusal("--run")
    assert run("compare", "relu", "--against", "k.so:shrink", "--run").is_refusal("cannot be read")
    assert run("eval", "k.so:shrink", "--x", 2, "--run").column("shrink") == [1.5]
    assert run("eval", "k.so:absent", "--x", 2, "--run").is_refusal("could not be loaded")


@pytest.mark.parametrize("text", ["tanhf(x)", "float f(float v) { return tanhf(v); }", "std::tanh(x)"])
def test_pasted_code_is_run(run, text):
    (value,) = run("eval", f"f={text}", "--run", "--x", 0.5).column("f")
    assert value == pytest.approx(float(mpmath.tanh(0.5)), rel=3e-7)


def test_the_compiler_decides_what_the_code_means(run):
    outcome = run("check-monotonic", DATA / "inputs" / "softsign.cpp", "--run", "--range", 0.999, 1.001)
    assert outcome.status == 1 and "non-monotonic" in outcome.out  # abs is the integer one


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("*(volatile int *)0 = 1", "crashed (segmentation fault)"),
        ("abort()", "crashed (aborted)"),
        ("exit(0)", "ended the program with status 0"),
        ("for (int i = 0; i < n; i += 2) y[i] = x[i]", "left y[1] unwritten"),
        ("for (int i = 0; i < n; i++) y[i] += x[i]", "left y[0] unwritten"),
        ("for (int i = 0; i < n; i++) y[i] = x[n - 1] - x[i]", "not elementwise"),
        ("y[0] = undeclared(1)", "undeclared"),
        ("this is not C", "could not build it"),
    ],
)
def test_a_broken_kernel_is_an_error_that_leaves_nothing_behind(run, monkeypatch, statement, words):
    os.mkdir("scratch")
    monkeypatch.setattr(tempfile, "tempdir", os.path.abspath("scratch"))
    write("k.c", "#include <stdlib.h>")
    write("old.csv", "old")
    outcome = run("compare", "k.c", "--run", "--call", statement, "--against", "x", *NARROW, "-o", "old.csv")
    assert outcome.status == 2 and words in outcome.err
    assert Path("old.csv").read_text() == "old" and not os.listdir("scratch")
    assert sorted(os.listdir()) == ["k.c", "old.csv", "scratch"]


@pytest.mark.parametrize("stage", ["compiler", "kernel"])
def test_a_stop_leaves_no_process_or_file(stage):
    """The stage that hangs holds a named pipe open, which ends only when its process does."""
    os.mkdir("scratch")
    os.mkfifo("alive")
    write(
        "k.c",
        '#include <stdio.h>\nfloat k(float x) { fputs("!", fopen("alive", "w"));\nfflush(0); for (;;); }',
    )
    write("cc.sh", 'touch "$TMPDIR/object"; (printf !; sleep 60) > alive; true')
    compiler = {"CC": "sh cc.sh"} if stage == "compiler" else {}
    environment = {**os.environ, **compiler, "TMPDIR": os.path.abspath("scratch")}
    alive = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    with subprocess.Popen([*COMMAND, "eval", "k.c:k", "--run", "--x", "1"], env=environment) as process:
        has_started = select.select([alive], [], [], 30)[0] and os.read(alive, 1)
        process.terminate()
    has_ended = select.select([alive], [], [], 30)[0] and not os.read(alive, 1)
    os.close(alive)
    assert has_started and has_ended and process.returncode == 130 and not os.listdir("scratch")


def test_a_compile_error_shows_the_compilers_message(run):
    outcome = run("eval", write("k.c", "float k(float x) {\n  return x + oops;\n}") + ":k", "--run")
    assert outcome.status == 2 and "k.c:2" in outcome.err and "oops" in outcome.err


def test_a_missing_compiler_is_named(run, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    assert run("eval", f"{KERNELS}:th", "--run").is_refusal("no-such-compiler", "CC")


def test_nothing_runs_unless_the_command_line_names_it(run):
    write("k.c", '#include <stdio.h>\n__attribute__((constructor)) void mark(void) { fopen("ran", "w"); }\n')
    write("k.c", Path("k.c").read_text() + "float k(float x) { return 2*x; }")
    write("a.yaml", "activations: ['k.c:k']\ndata: [{x: [1]}]")
    assert run("eval", "a.yaml", "--run").column("k") == [2]
    assert run("eval", "k.c:k", "--x", 1).column("k") == [2]
    assert run("compare", "2*x", "--against", "k.c:k", "--run", *NARROW).status == 0
    assert run("eval", "k.c", "--call", "y[0] = 0").is_refusal("--run")
    assert not Path("ran").exists()
    assert run("eval", "k.c:k", "--x", 1, "--run").column("k") == [2] and Path("ran").exists()


def test_the_source_is_not_overwritten(run):
    shutil.copy(KERNELS, "k.c")
    assert run("eval", "k.c:th", "--run", "--format", "csv", "-o", "k.c").is_refusal("one of the inputs")


def test_what_a_kernel_prints_stays_out_of_the_table():
    write("k.c", '#include <stdio.h>\nfloat k(float x) { puts("noise"); fflush(stdout); return x; }')
    assert spawn("eval", "k.c:k", "--run", "--x", 1).out == "x,k\n1.0,1.0\n"


@pytest.mark.parametrize("code", ["tanhf(x)", "F.tanhshrink", "nn.GELU()", "__expf(x)", "np.tanh(x)"])
def test_no_gate_passes_or_fails_on_a_model(run, code):
    asked = (code, "--dtype", "float16", "--range", 1, 2)
    for limit in (0, 1e9):
        outcome = run("compare", *asked, "--against", "tanh", "--max-ulp", limit, "--format", "json")
        assert outcome.status == 3 and outcome.json()[0]["basis"] == "model" and "--run" in outcome.err
    assert run("compare", *asked, "--against", "tanh").status == 0
    outcome = run("check-monotonic", *asked)
    assert outcome.status == 3 and "--run" in outcome.out
    with pytest.raises(AssertionError):
        actcli.check_monotonic(code, dtype="float16", range=(1, 2)).require()


@pytest.mark.parametrize("code", ["tanh(x)", "x/(1 + fabsf(x))", "sqrtf(x*x + 1.f)", f"{KERNELS}:shrink"])
def test_exactly_specified_steps_stay_exhaustive(run, code):
    outcome = run("compare", code, "--against", "x", "--dtype", "float16", "--range", 1, 2, "--tolerance", 9)
    assert outcome.rows[0]["basis"] == "exhaustive"
