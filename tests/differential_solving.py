"""Random questions for --solve and --y, with the answers set against the oracle.

Each trial returns whether the answer was proved whole, and every fault that was found in it.
"""

import math
import random
import re
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

import actcli
from tests.differential import GRID, INF, RANGES, STEPS, random_case, sure
from tests.oracle import Oracle, Undefined, Unsure, difference, ends, iv, sign

PARTS = [
    *("x", "x", "x/2", "tanh(x)", "relu(x)", "abs(x-1)", "(x>0)", "exp(-x**2)", "x**2", "x**3", "atan(x)"),
    *("sigmoid(x)", "silu(x)", "gelu(x)", "elu(x)", "softplus(x)", "exp(x)", "hardswish(x)", "softsign(x)"),
    *("sin(x)", "cos(2*x)", "floor(x)", "(x%1)", "sqrt(1+x*x)", "log(1+abs(x))", "clip(x,-1,2)", "sqrt(x)"),
]
WEIGHTS = [*["a"] * 8, "(-a)", "(1-a)", "(3*a)", "(a*a)", "(a*a-2)", "exp(a)", "(1/a)", "abs(a)", "sqrt(a)"]
FAMILIES = [  # {u} is a part whose x is scaled or shifted by the weight {t}
    *("{p}+{t}*{q}", "x+{p}+{t}*{q}") * 3,
    *("{t}*{p}+(1-{t})*{q}", "({p}+{t}*{q})/(1+{t})", "{t}*{p}", "max({p},{t}*{p})"),
    *("where(x>0,{p},{t}*{q})", "where(x<=1,{p}+{t},{q})", "where(x>{t},x,0)", "where({t}<1,{p},{t}*{q})"),
    *("{u}", "x+{u}", "x*{u}", "{u}/{t}", "sqrt({t}**2+x*x)+{t}*x", "log({t}+exp(x))-x/2"),
]
EXPECTED = [*["non-decreasing"] * 3, "increasing", "non-increasing", "decreasing"]
LEVELS = ["0", "0", "1", "0.5", "-1", "2", "0.1", "-0.25", "3"]


def random_family(seed):
    """A formula in x and a, a range, and the verdict that is asked for."""
    rng = random.Random(seed)
    weight = rng.choice(WEIGHTS)
    p, q = (rng.choice(PARTS) if rng.random() < 0.9 else random_case(rng.getrandbits(32))[0] for _ in "pq")
    u = re.sub(r"\bx\b", rng.choice([f"({weight}*x)", f"(x+{weight})", f"(x/{weight})"]), p)
    return rng.choice(FAMILIES).format(p=p, q=q, t=weight, u=u), rng.choice(RANGES), rng.choice(EXPECTED)


def grid_in(lo, hi):
    return [Fraction(x) for x in sorted({*GRID, lo, hi}) if lo <= x <= hi and abs(x) < INF]


def as_typed(interval):
    return [float(end) for end in interval]


def sampled_failure(formula, interval, expected):
    """Where the oracle shows that a formula has no value, or runs the wrong way."""
    f, samples = Oracle(formula, exact=True), []
    for x in grid_in(*interval):
        try:
            samples.append((x, f(x)))
        except Unsure:
            continue
        except Undefined:
            return x
    for (_, before), (x, after) in pairwise(samples):
        if sign(difference(after, before)) not in {None, *STEPS[expected]}:
            return x
    return None


def claims(solution, rng):
    """Values of the parameter, each with whether it is said to pass: ends, just beyond them, and another."""
    finite = [
        (end, side, is_included, lo == hi)
        for (lo, hi), included in zip(solution.values, solution.included)
        for end, side, is_included in zip((lo, hi), (-1, 1), included)
        if math.isfinite(end)
    ]
    values = [rng.choice([-2.5, -1, -0.3, 0, 0.7, 1, 2, 9.1])]
    for end, side, is_included, is_alone in rng.sample(finite, min(len(finite), 2)):
        is_rounded = len(repr(end)) > 14
        if not (is_rounded and is_alone):
            yield f"{end:.12g}", is_included or is_rounded
        values.append(float(f"{end + side * 1e-6 * (abs(end) or 1):.9g}"))
    for value in values:
        if all(value != end for end, *_ in finite):
            yield repr(value), any(lo < value < hi for lo, hi in solution.values)


def solve_trial(seed, budget=0.3):
    """A value that is said to pass is sampled by the oracle. Every value also gets a proof of its own."""
    formula, interval, expected = random_family(seed)
    options = {"range": as_typed(interval), "expect": expected}
    try:
        solution = actcli.check_monotonic(formula, solve="a", budget=budget, **options)
    except actcli.Error as refusal:
        assert re.search("smaller constant|has no x|in place of x", str(refusal)), refusal
        return False, []
    faults = []
    for value, should_pass in claims(solution, random.Random(seed)) if solution.proved else ():
        check = actcli.check_monotonic(formula, set={"a": value}, budget=budget / 6, **options)
        if check.is_decided and check.meets() != should_pass:
            faults.append(f"at a = {value} it is {check.verdict}")
        if should_pass:
            x = sampled_failure(re.sub(r"\ba\b", f"({value})", formula), interval, expected)
            if x is not None:
                faults.append(f"at a = {value} it fails at x = {x}")
    return solution.proved, [f"{formula} on {interval}, {expected} in {solution.values}: {f}" for f in faults]


def side_of(f, x, level):
    value = sure(f, x)
    return None if value is None else sign(difference(value, level))


def listed_faults(f, level, rows):
    """Each listed input must give the level, to 12 digits, and so must the inside of each interval."""
    for lo, hi in sorted(rows, key=lambda row: abs(row[0]))[:6]:
        if lo == hi and abs(lo) < 1e300:
            x = iv.mpf(lo) * iv.mpf([1 - 1e-12, 1 + 1e-12]) + iv.mpf([-1e-300, 1e-300])
        else:
            start = max(lo, min(hi, 1) - 2)
            x = Fraction(start + (min(hi, start + 2) - start) * 0.43) if abs(start) < 1e12 else None
        try:
            if x is not None and sign(difference(f(x), level)):
                yield f"[{lo}, {hi}] does not give it"
        except Unsure:
            continue
        except Undefined:
            yield f"[{lo}, {hi}] has no value"


def crosses(f, level, lo, hi):
    """Whether bisection ends at a change of side within one branch, which is no jump or pole."""
    side = side_of(f, lo, level)
    for _ in range(60):
        middle = (lo + hi) / 2
        found = side_of(f, middle, level)
        if not found:
            return found == 0
        lo, hi = (middle, hi) if found == side else (lo, middle)
    with suppress(Unsure, Undefined):
        return f(iv.mpf([ends(lo)[0], ends(hi)[1]])) is not None
    return False


def missed_faults(f, level, rows, interval, is_complete):
    """No grid point inside a listed interval may miss the level, and a whole list lacks no crossing."""

    def is_listed(a, b):
        return any(lo - 1e-12 * abs(lo) <= b and a <= hi + 1e-12 * abs(hi) for lo, hi in rows)

    sides = [(x, side_of(f, x, level)) for x in grid_in(*interval)]
    for x, side in sides:
        if side and any(lo + 1e-12 < x < hi - 1e-12 for lo, hi in rows):
            yield f"x = {x} does not give it"
        if side == 0 and is_complete and not is_listed(x, x):
            yield f"x = {x} is left out"
    for (a, left), (b, right) in pairwise(sides) if is_complete else ():
        if left and right == -left and not is_listed(a, b) and crosses(f, level, a, b):
            yield f"an input between {a} and {b} is left out"


def invert_trial(seed, budget=0.1):
    formula, *interval = random_case(seed)
    f, y = Oracle(formula, exact=True), random.Random(-seed).choice(LEVELS)
    try:
        table = actcli.invert(formula, y=y, range=as_typed(interval), budget=budget)
    except actcli.Error as refusal:
        assert re.search("smaller constant|has no x|in place of x", str(refusal)), refusal
        return False, []
    rows = list(zip(table.x.tolist(), table.x_to.tolist()))
    is_complete = not any("not proved" in note for note in table.notes)
    faults = [
        *listed_faults(f, Fraction(y), rows),
        *missed_faults(f, Fraction(y), rows, interval, is_complete),
    ]
    places = [interval[0], *(end for row in rows for end in row), interval[1]]
    if places != sorted(places):
        faults.append("the inputs are out of order or out of range")
    return is_complete, [f"{formula} = {y} on {interval}: {fault}" for fault in faults]
