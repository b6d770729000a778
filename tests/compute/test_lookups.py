"""actcli table. The lookups here are written from the TOSA specification's pseudocode."""

import itertools
import math
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy.special import expit, ndtr

import actcli
from actcli.compute.lookup import interpolated
from tests.conftest import write

Q16 = np.arange(-32768, 32768)
GELU8 = (
    "gelu",
    "--dtype",
    "int8",
    "--in-scale",
    0.05,
    "--in-zero",
    -3,
    "--out-scale",
    0.03,
    "--out-zero",
    -120,
)
TANH16 = ("tanh", "--dtype", "int16", "--in-scale", "2**-12", "--out-scale", "2**-15")


def tosa_int16(table, q=Q16):
    """TABLE gives 16.7 fixed point, and RESCALE rounds the 7 bits off."""
    index, fraction = (q + 32768) >> 7, q & 0x7F
    slope = table[index + 1] - table[index]
    assert ((slope >= -32768) & (slope <= 32767)).all()
    return ((table[index] << 7) + slope * fraction + 64) >> 7


def nearest(value, zero, lo, hi):
    return min(max(int(mpmath.sign(value) * mpmath.floor(abs(value) + 0.5)) + zero, lo), hi)


def test_each_int8_entry_is_the_nearest_code(run):
    outcome = run("table", *GELU8)
    x = [mpmath.mpf(q + 3) / 20 for q in range(-128, 128)]
    assert outcome.column("entry") == [nearest(v * mpmath.ncdf(v) * 100 / 3, -120, -128, 127) for v in x]
    assert outcome.column("q") == list(range(-128, 128)) and outcome.column("x") == list(map(float, x))
    assert "non-monotonic" in outcome.err and "0 of the 256 outputs saturate" in outcome.err
    rolled = run("table", *GELU8, "--layout", "tflite")
    assert rolled.column("entry") == np.roll(outcome.column("entry"), 128).tolist()
    assert rolled.column("index") == list(range(256))


def test_halves_go_away_from_zero_and_near_halves_do_not():
    line = actcli.table("x", dtype="int8", in_scale=0.05, out_scale=0.1, out_zero=7)
    assert line.entry.tolist() == [int(math.copysign((abs(q) + 1) // 2, q)) + 7 for q in range(-128, 128)]
    gelu = actcli.table("gelu", dtype="uint8", in_scale=0.1, out_scale=0.2)
    assert gelu.entry[101::2].tolist() == list(range(50, 128))  # just below each half


def test_saturation_is_counted_and_is_no_error():
    found = actcli.table("x", dtype="uint8", in_scale=1, out_scale=Fraction(1, 2), in_zero=10)
    assert (found.saturated, found.max_error, found.verdict) == (10 + 255 - 137, 0, "non-decreasing")


@pytest.mark.parametrize(
    ("name", "function", "bits", "most"),
    [("tanh", np.tanh, 15, 2.245), ("sigmoid", expit, 15, 1.115), ("gelu", lambda x: x * ndtr(x), 12, 1.045)],
)
def test_int16_tables_reach_the_least_error(name, function, bits, most):
    found = actcli.table(name, dtype="int16", in_scale=2**-12, out_scale=2.0**-bits)
    outputs = tosa_int16(found.entry)
    errors = abs(outputs - np.clip(function(Q16 / 4096) * 2**bits, -32768, 32767))
    assert found.max_error == pytest.approx(errors.max(), abs=1e-8) and found.max_error < most
    assert found.verdict == ("non-monotonic" if name == "gelu" else "non-decreasing")
    assert (np.diff(outputs) >= 0).all() == (name != "gelu")


@pytest.mark.parametrize("function", ["sign(x)", "clip(400*x - 1, -1, 1)", "sin(100*x)", "relu(x - 0.01)"])
def test_neighbours_differ_by_what_int16_holds(function):
    found = actcli.table(function, dtype="int16", in_scale=2**-12, out_scale=2**-15)
    ideal = np.clip(actcli.function(function)(Q16 / 4096) * 2**15, -32768, 32767)
    assert found.max_error == pytest.approx(abs(tosa_int16(found.entry) - ideal).max(), abs=1e-6)


def test_no_other_entries_do_better_around_a_kink():
    ideal = np.maximum(Q16 - 45.0, 0) / 4
    entries = interpolated.best_entries(ideal)
    near = slice(32768 - 128, 32768 + 256)
    for left, right in itertools.product(range(-12, 5), range(10, 28)):
        other = entries.copy()
        other[256:258] = left, right
        assert abs(tosa_int16(other) - ideal)[near].max() >= abs(tosa_int16(entries) - ideal).max()


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    "arguments",
    [GELU8, (*GELU8, "--layout", "tflite"), ("relu", "--dtype", "uint8", *TANH16[3:]), TANH16],
    ids=["tosa", "tflite", "uint8", "int16"],
)
def test_the_header_compiles_and_looks_up(run, arguments):
    codes = np.iinfo(arguments[2])
    assert run("table", *arguments, "-o", "my-table.h").status == 0
    loop = f'for (int q = {codes.min}; q <= {codes.max}; q++) printf("%d ", my_table_lookup(q));'
    write("main.c", f'#include <stdio.h>\n#include "my-table.h"\nint main(void) {{ {loop} }}')
    subprocess.run(["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main"], check=True)
    printed = list(map(int, subprocess.run(["./main"], capture_output=True, check=True).stdout.split()))
    rows = sorted((int(row["q"]), int(row["entry"])) for row in run("table", *arguments).rows)
    entries = np.array([entry for _, entry in rows])
    assert printed == (tosa_int16(entries) if arguments is TANH16 else entries).tolist()


def test_a_memory_file_holds_twos_complement(run):
    run("table", *TANH16, "-o", "t.mem")
    lines = Path("t.mem").read_text().split()
    assert (len(lines), lines[0], lines[256], lines[-1]) == (513, "8000", "0000", "7fff")


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"--in-scale": 0}, "--in-scale cannot be '0'"),
        ({"--out-scale": -1}, "positive"),
        ({"--out-scale": "nan"}, "positive"),
        ({"--in-zero": 128}, "-128 to 127"),
        ({"function": "log(x)"}, "no value at 129 of the input codes"),
        ({"function": "softmax"}, "whole vector"),
        ({"function": "elu", "--set": "alpha=1,2"}, "one function"),
    ],
)
def test_bad_input_is_refused(run, changed, words):
    options = {"function": "relu", "--dtype": "int8", "--in-scale": 1, "--out-scale": 1} | changed
    function = options.pop("function")
    assert run("table", function, *itertools.chain(*options.items())).is_refusal(words)
