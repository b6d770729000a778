"""Time the certified maxima beside Sollya's supnorm, as whole commands: python -m tests.benchmarks.maxima

Sollya takes neither min, max and floor nor an infinite range, so it is given smooth, finite pieces: only
one side where the error is symmetric, and no tail beyond where the error has settled.
"""

import json
import math
import re
import subprocess
import sys
import time
from pathlib import Path

PROBLEMS = json.loads((Path(__file__).parent.parent / "data" / "error-bounds.json").read_text())
GELU, CLAMP, SHIFT = "x*(1+erf(x/sqrt(2)))/2", "7.90531110763549805", "0.0579848147"


def supnorm(approximation, reference, lo, hi, mode="absolute"):
    return f"supnorm({approximation}, {reference}, [{lo}; {hi}], {mode}, 2^-40)"


def pieces(place, problem):
    """supnorm's first argument must be a polynomial, so any other error is given whole, against 0."""
    function = problem["function"]

    def clipped(x):
        return re.sub(r"clip\([^)]*\)", x, function)

    def error(approximation, reference, lo, hi):
        return supnorm(0, f"({approximation})-({reference})", lo, hi)

    def binade(k):
        ends = [max(-10, min(10, (k + side + float(SHIFT)) * math.log(2))) for side in (0, 1)]
        return error(f"2^({k})*(1+x/log(2)-{SHIFT}-({k}))/exp(x)", 1, *ends)

    silu = "x/(1+exp(-x))"
    return [
        lambda: [supnorm(function, problem["against"], *problem["range"], "relative")],
        lambda: [supnorm(function, problem["against"], *problem["range"], "relative")],
        lambda: [error(clipped("x"), "tanh(x)", 0, CLAMP), error(clipped(CLAMP), "tanh(x)", CLAMP, 25)],
        lambda: [error(function, GELU, 0, 8)],
        lambda: [error(function, GELU, 0, 12)],
        lambda: [error("x*(x+3)/6", silu, 0, 3), error("x", silu, 3, 12)],
        lambda: [error(clipped("x"), "tanh(x)", 0, 3), error(1, "tanh(x)", 3, 12)],
        lambda: [binade(k) for k in range(-15, 15)],
    ][place]()


def timed(command, script=None):
    start = time.perf_counter()
    output = subprocess.run(command, input=script, capture_output=True, text=True).stdout
    return time.perf_counter() - start, output


def main():
    totals = [0, 0]
    print("| problem | maximum | actcli | Sollya | Sollya's maximum |\n| --- | --- | --- | --- | --- |")
    for place, problem in enumerate(PROBLEMS):
        arguments = [problem["function"], "--against", problem["against"], "--range", *problem["range"]]
        own, output = timed([sys.executable, "-m", "actcli", "compare", *arguments, "--format", "json"])
        bounds = ", ".join(f"sup({piece})" for piece in pieces(place, problem))
        theirs, answer = timed(["sollya"], f"verbosity=0!; print(max({bounds})); quit;".replace("**", "^"))
        value = json.loads(output)[0][problem["column"]]
        print(f"| {problem['about']} | {value:.12g} | {own:.2f} s | {theirs:.2f} s | {float(answer):.12g} |")
        totals = [totals[0] + own, totals[1] + theirs]
    print(f"| all | | {totals[0]:.2f} s | {totals[1]:.2f} s | |")


if __name__ == "__main__":
    main()
