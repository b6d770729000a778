"""Verdicts by actcli, SymPy and sampling: python -m tests.benchmarks.verdicts

A peer counts as right if it tells monotonic from not, and the direction. actcli must give the exact verdict.
"""

import json
import math
import multiprocessing
import random
import resource
import time
from collections import Counter

import numpy as np
import sympy

from actcli.formula.floats.arrays import estimate
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import X, expand, interpret
from actcli.frontends.formula.catalogue import ROWS
from actcli.frontends.parser import parse
from actcli.inputs.numbers import read_span
from actcli.proof.verdict import prove
from tests import reference
from tests.conftest import DATA

SYMPY_SECONDS = 5
SYMPY_BYTES = 2 << 30
WAYS = {"increasing": 1, "non-decreasing": 1, "decreasing": -1, "non-increasing": -1, "constant": 0}
SYMBOL = sympy.Symbol("x", real=True)


def tree_of(formula):
    return expand(parse(formula, exact=True))


def way(rises, falls):
    return "neither" if rises and falls else int(rises) - int(falls)


def by_sampling(tree, lo, hi):
    """A million points in float64, with 20 standing in for infinity."""
    start = float(lo) if lo > -math.inf else min(float(hi), 0) - 20
    x = np.linspace(start, float(hi) if hi < math.inf else max(start, 0) + 20, 1_000_000)
    with np.errstate(all="ignore"):
        steps = np.diff(np.broadcast_to(estimate((tree,), x)[0].value, x.shape))
    return way((steps > 0).any(), (steps < 0).any()) if np.isfinite(steps).all() else "neither"


def symbolic(tree, *args):
    match tree.op:
        case "x" | "pi" | "const":
            return {"x": SYMBOL, "pi": sympy.pi}.get(tree.op) or sympy.Rational(tree.value)
        case "add" | "mul" | "pow":
            return getattr(sympy, tree.op.title())(*args)
        case "neg" | "tie":
            return -args[0] if tree.op == "neg" else args[0]
        case "div":
            return args[0] / args[1]
        case "select":
            a, b, below, equal, above = args
            return sympy.Piecewise((below, a < b), (above, a > b), (equal, True))
        case name if hasattr(sympy, name):
            return getattr(sympy, name)(*args)
    return interpret((PRIMITIVES[tree.op].definition(X),), symbolic)[0].subs(SYMBOL, args[0])


def ask_sympy(formula, lo, hi):
    resource.setrlimit(resource.RLIMIT_DATA, (SYMPY_BYTES, SYMPY_BYTES))
    expression, interval = interpret((tree_of(formula),), symbolic)[0], sympy.Interval(lo, hi)
    up, down = (test(expression, interval, SYMBOL) for test in (sympy.is_increasing, sympy.is_decreasing))
    return way(not down, not up) if up or None not in (up, down) else -1 if down else None


def by_sympy(formula, lo, hi):
    """In a process of its own, so that both its time and its memory can be capped."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(ask_sympy, (formula, lo, hi)).get(SYMPY_SECONDS)
        except Exception:
            return None


def score(name):
    counts = {"actcli": Counter(), "SymPy": Counter(), "sampling": Counter()}
    for case in json.loads((DATA / name).read_text()):
        tree, (lo, hi) = tree_of(case["formula"]), read_span(list(map(str, case["interval"])), name)
        truth, coarse = case["verdict"], WAYS.get(case["verdict"], "neither")
        proved = prove("", tree, lo, hi, 5)[0].verdict
        answers = (proved, by_sympy(case["formula"], lo, hi), by_sampling(tree, lo, hi))
        for count, answer, expected in zip(counts.values(), answers, (truth, coarse, coarse)):
            count["none" if answer in (None, "unknown") else "right" if answer == expected else "wrong"] += 1
    for method, count in counts.items():
        print(f"| {name} | {method} | {count['right']} | {count['wrong']} | {count['none']} |", flush=True)


def timed(formula):
    start = time.perf_counter()
    verdict = prove("", tree_of(formula), -math.inf, math.inf, 5)[0].verdict
    return time.perf_counter() - start, formula, verdict


def main():
    names = [row.name for row in ROWS if not row.vector and all(row.defaults.values())]
    print("slowest of the catalogue:", max(timed(f"{name}(x)") for name in names))
    rng = random.Random(2027)
    print("random, depth 3:", Counter(timed(reference.random_formula(rng, 3))[2] for _ in range(1000)))
    print("| cases | method | right | wrong | no answer |\n| --- | --- | --- | --- | --- |")
    for name in ("monotonic-cases.json", "fresh-cases.json"):
        score(name)


if __name__ == "__main__":
    main()
