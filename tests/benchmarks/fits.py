"""Time `fit` in process beside Sollya's fpminimax and supnorm: python -m tests.benchmarks.fits

Both give constants and a certified error. `fit` also proves the other error, decides monotonicity, and runs
the kernel on every value of the format. Times are CPU times, without either side's start-up.
With `--random N`, the errors are compared on N seeded problems instead.
"""

import json
import random
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import actcli

PROBLEMS = json.loads((Path(__file__).parent.parent / "data" / "fits.json").read_text())
FUNCTIONS = {
    "tanh": "tanh(x)",
    "sigmoid": "1/(1+exp(-x))",
    "gelu": "x*(1+erf(x/sqrt(2)))/2",
    "silu": "x/(1+exp(-x))",
    "exp": "exp(x)",
    "softplus": "log(1+exp(x))",
    "mish": "x*tanh(log(1+exp(x)))",
}
FORMATS = {"float32": "SG", "float16": "HP", "bfloat16": "8"}


def sollya(problem, norm):
    """The CPU time and the error. The error is None if Sollya fails."""
    terms = problem["form"].split("+")
    powers = [re.sub(r".*\*\*", "", term) for term in terms if term.startswith("c")]
    fixed = "+".join(term for term in terms if not term.startswith("c")) or "0"
    lo, hi = problem["range"]
    # With powers left out, its exchange needs an interval on one side of 0.
    start = lo if "0" in powers else max(lo, 2**-30)
    mode = {"abs": "absolute", "rel": "relative"}[problem["error"]]
    script = f"""
        verbosity = 0!; f = {FUNCTIONS[problem["function"]]}; I = [{lo}; {hi}];
        p = fpminimax(f, [|{",".join(powers)}|], [|{FORMATS[problem["dtype"]]}...|],
            [{start}; {hi}], {mode}, {fixed});
        print({norm.format(mode=mode, error="p - f" if mode == "absolute" else "p/f - 1")}); quit;"""
    (start_up, _), (seconds, output) = run_sollya("quit;"), run_sollya(script)
    return seconds - start_up, None if "error" in output else float(output)


def run_sollya(script):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(["sollya"], input=script, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def own(problem):
    start = time.process_time()
    found = actcli.fit(
        problem["function"], **{key: problem[key] for key in ("form", "range", "error", "dtype")}
    )
    return time.process_time() - start, getattr(found, f"max_{problem['error']}_error")


def timed():
    actcli.fit("gelu", degree=2, range=(0, 1), dtype="float16")  # the imports
    totals = [0, 0, 0]
    print("| problem | error | Sollya's | actcli | fpminimax | with supnorm |\n" + "| --- " * 6 + "|")
    for problem in (problem for problem in PROBLEMS if "Sollya" in problem.get("peer", "")):
        seconds, error = own(problem)
        with_norm, theirs = sollya(problem, "sup(supnorm(p, f, I, {mode}, 2^-40))")
        times = seconds, sollya(problem, "0")[0], with_norm
        totals = [total + part for total, part in zip(totals, times)]
        print(f"| {problem['id']} | {error:.5g} | {theirs:.5g} |", *(f"{part:.2f} s |" for part in times))
    print("| all | | |", *(f"{part:.2f} s |" for part in totals))


def compared(count):
    seeded, ratios = random.Random(25), []
    while len(ratios) < count:
        function, dtype = seeded.choice(list(FUNCTIONS)), seeded.choice(["float32", "bfloat16"])
        lo = seeded.choice([-4, -2, -1, 0.25, 1])
        ends, error = (lo, lo + seeded.choice([1, 2, 3, 6])), seeded.choice(["abs", "rel"])
        if error == "rel" and lo <= 0 <= ends[1]:
            continue
        form = "+".join(f"c{power}*x**{power}" for power in range(seeded.randint(3, 9)))
        problem = {"function": function, "form": form, "range": ends, "error": error, "dtype": dtype}
        if theirs := sollya(problem, "dirtyinfnorm({error}, I)")[1]:
            ratios.append(own(problem)[1] / theirs)
    worse, better = sum(ratio > 1.02 for ratio in ratios), sum(ratio < 0.98 for ratio in ratios)
    print(f"Of {count}, {better} are better by over 2%, and {worse} worse. Worst: {max(ratios):.3g}x.")


if __name__ == "__main__":
    compared(int(sys.argv[2])) if "--random" in sys.argv else timed()
