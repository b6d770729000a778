"""Random formulas over the whole language, and all that actcli says of each, set against the oracle.

The alphabet is small, so that breakpoints, constants and subtrees coincide.
"""

import math
import random
import re
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise

import mpmath as mp

import actcli
from actcli.frontends.parser import parse
from actcli.proof.verdict import prove
from tests.oracle import BASIS, DEFINITIONS, Oracle, Undefined, Unsure, difference, ends, interval, iv, sign

CONSTANTS = ["0", "0", "1", "1", "1", "2", "2", "3", "0.5", "0.5", "0.1", "(-1)", "(-2)", "pi", "e", "20"]
NAMES = [*DEFINITIONS, *BASIS, *["abs", "sign", "floor", "relu", "step", "sqrt", "exp", "tanh"] * 3]
TESTS = [
    *("({a}>{b})", "({a}<{b})", "({a}>={b})", "({a}<={b})") * 3,
    *("({a}=={b})", "({a}!={b})", "({a}<{b}<={c})", "(not {a})"),
    *("(({a}>0)&({b}<1))", "(({a}<0)|({b}>1))", "({a}>0 and {b}<2)", "({a}<0 or {b}>=1)"),
]
FORMS = [
    *("({a}+{b})", "({a}-{b})", "({a}*{b})", "min({a},{b})", "max({a},{b})", "where({test},{a},{b})") * 3,
    *("({a}/{b})", "(-{a})", "({a}**2)", "({a}**3)", "({a}**{k})", "({a}**{b})", "({a}//{k})", "({a}%{k})"),
    *("{test}", "{test}", "({a} if {test} else {b})", "clip({a},{k},{b})", "max({a},{b},{c})", "({a}+x/2)"),
    *("({a} and {b})", "({a} or {b})"),
    *("{name}({u})",) * 14,
]
CHOICES = [  # a still smaller language, in which ties are common
    *("min({a},{b})", "max({a},{b})", "min({test},{b})", "max({test},{b})", "min({b},{test})", "{test}"),
    *("max(sign({u}),{b})", "where({test},{a},{b})", "({a}+{b})", "({a}*{b})", "({a}-x/2)", "({a}+x)"),
]
INF = math.inf
RANGES = [*[(-INF, INF)] * 5, (0, INF), (-INF, -1), (0, 10), (-2, 2), (Fraction(1, 2), 3), (1, 1000)]
DISTANCES = ["0", "1e-9", "0.1", "0.3", "0.5", "0.77", "1", "1.5", "2", "2.6", "3", "6", "9.4", "20", "41.3"]
GRID = sorted({side * Fraction(x) for side in (-1, 1) for x in (*DISTANCES, "777.7", "1000000.25")})
STEPS = {
    "increasing": {1},
    "non-decreasing": {0, 1},
    "decreasing": {-1},
    "non-increasing": {0, -1},
    "constant": {0},
    "flat": {0},
    "up": {0, 1},
    "down": {0, -1},
}


def varies(formula):
    return re.search(r"\bx\b", formula)


def random_case(seed):
    """A formula and a range."""
    rng, made = random.Random(seed), []
    forms, constants = (FORMS, CONSTANTS) if seed % 3 else (CHOICES, ["0", "1", "1", "(-1)"])

    def part(depth, constant_share):
        if made and rng.random() < 0.15:
            return rng.choice(made)
        if depth <= 0 or rng.random() < 0.15:
            return rng.choice(constants) if rng.random() < constant_share else "x"
        made.append(filled(rng.choice(forms), depth))
        return made[-1]

    def filled(form, depth):
        fields = {
            "a": lambda: part(depth - 1, 0.15),
            "u": lambda: u if varies(u := part(depth - 1, 0)) else "x",  # relu(2 < 0) is refused
            "k": lambda: rng.choice(CONSTANTS[2:]),
            "name": lambda: rng.choice(NAMES),
            "test": lambda: filled(rng.choice(TESTS), depth - 1),
        }
        return re.sub(r"{(\w+)}", lambda m: fields.get(m[1], lambda: part(depth - 1, 0.6))(), form)

    lo, hi = (end if math.isinf(end) else Fraction(end) for end in rng.choice(RANGES))
    formula = ""
    while not varies(formula):
        formula = filled(rng.choice(forms), rng.choice([2, 3, 3, 4]))
    return formula, lo, hi


def is_near(number, value, relative, absolute=0):
    """False only if the number is surely further than that from the oracle's value."""
    with mp.workprec(iv.prec):
        lo, hi = ends(value)
        if math.isinf(number):
            return hi > 1.79e308 if number > 0 else lo < -1.79e308
        return lo - relative * abs(lo) - absolute <= number <= hi + relative * abs(hi) + absolute


def shown(value):
    return iv.nstr(interval(value), 17)


def sure(f, x):
    with suppress(Unsure, Undefined):
        return f(x)
    return None


def simple(x, precision):
    """The short fraction that a float stands for, if there is one."""
    guess = Fraction(x).limit_denominator(1000)
    is_short = abs(guess.numerator) * guess.denominator < 10**8
    return guess if is_short and abs(guess - Fraction(x)) <= abs(x) * precision else None


def hole_faults(f, reason):
    places = [float(place) for place in re.findall(r"-?(?:inf|\d[\d.e+-]*)", reason.partition(" it has")[0])]
    if len(places) == 2:
        start = max(places[0], min(places[1], 1) - 2)
        x = Fraction(start + (min(places[1], start + 2) - start) * 0.43)
    else:
        x = simple(places[0], 1e-11)
        x = iv.mpf(places[0]) * iv.mpf([1 - 1e-11, 1 + 1e-11]) if x is None else x
    if sure(f, x) is not None:
        yield f"hole: it has a value at {x}"


def course_faults(f, check, lo, hi):
    turns = sorted((piece.end for piece in check.pieces if math.isfinite(piece.end)), key=abs)[:4]
    beside = {Fraction(x) + side * Fraction(1 + abs(x)) / 10**6 for x in turns for side in (-1, 1)}
    samples = []
    for x in sorted(x for x in {*GRID, *beside, lo, hi} if lo <= x <= hi and abs(x) < INF):
        try:
            samples.append((x, f(x)))
        except Unsure:
            continue
        except Undefined:
            if check.verdict != "unknown":
                yield f"verdict: there is no value at {x}"
    for (a, first), (b, second) in pairwise(samples):
        step, margin = sign(difference(second, first)), 1e-12 * float(max(abs(a), abs(b)))
        within = [
            piece.direction for piece in check.pieces if piece.start + margin < a < b < piece.end - margin
        ]
        for claim in (check.verdict, *within):
            if step is not None and step not in STEPS.get(claim, {step}):
                yield f"verdict: it is not {claim} from {a} to {b}"
    has_flat = check.maybe_flat or "flat" in [piece.direction for piece in check.pieces]
    if check.verdict in ("non-decreasing", "non-increasing") and not has_flat:
        yield "verdict: no piece is flat"


def witness_faults(f, witness, lo, hi):
    xs = list(map(Fraction, witness.x))
    if not lo <= xs[0] < xs[1] < xs[2] <= hi:
        yield "witness: its inputs are out of place"
    with suppress(Unsure), mp.workprec(iv.prec):
        a, b, c = values = list(map(f, xs))
        if {sign(difference(b, a)), sign(difference(b, c))} - {
            None,
            1 if witness.y[1] > witness.y[0] else -1,
        }:
            yield "witness: it shows no turn"
        for y, value in zip(witness.y, values):
            if abs(y.adjusted()) < 300 and not is_near(mp.mpf(str(y)), value, 1e-15, 1e-320):
                yield f"witness: {y} is not {shown(value)}"


def jump_faults(f, check, lo, hi):
    """Across each listed jump, and each likely breakpoint if the list is said to be whole."""
    listed = sorted({jump.x for jump in check.jumps}, key=abs)[:4]
    for x in {*listed, *[x for x in (-1, 0, 0.5, 1, 2) if check.jumps_complete and lo <= x <= hi]}:
        sizes = [jump.size for jump in check.jumps if math.isclose(jump.x, x, rel_tol=1e-15, abs_tol=1e-60)]
        size, allowed = sum(sizes), 1e-8 + 1e-14 * sum(map(abs, sizes))
        exact = simple(x, 2e-16)
        p = Fraction(x) if exact is None else exact
        wide, narrow = [abs(p) / 10**12, abs(p) / 10**14], [Fraction(1, 10**k) for k in (30, 60)]
        # A listed place is rounded, so one that looks simple may still lie a little to one side.
        scales = [wide] if exact is None else [narrow, wide] if sizes and p else [narrow]
        with suppress(Unsure, Undefined):
            misses = []
            for gaps in scales:
                far, near = (difference(f(min(p + gap, hi)), f(max(p - gap, lo))) for gap in gaps)
                has_settled = max(map(abs, ends(difference(far, near)))) < 1e-9
                misses.append(has_settled and math.isfinite(size) and not is_near(size, near, 0, allowed))
            if all(misses):
                yield f"jump: at {x} it is {shown(near)}, not {size}"


def limit_faults(f, side, limit):
    with suppress(Unsure, Undefined):
        near, far = (f(side * (10**k + Fraction(k, 97))) for k in (15, 60))
        if math.isinf(limit):
            gain = sign(difference(far, near))
            wrong = gain in (0, -1 if limit > 0 else 1) and not is_near(limit, far, 0)
        else:
            was = max(map(abs, ends(difference(near, Fraction(limit)))))
            wrong = not is_near(limit, far, 1e-9, 0.9 * was + 1e-300)
        if wrong:
            yield f"limit: towards {side}*inf it nears {shown(far)}, not {limit}"


def number_faults(formula, rng):
    f, function = Oracle(formula, exact=False), actcli.function(formula)
    xs = [float(x) for x in rng.sample(GRID, 8)]
    for x, y, slope in zip(xs, function(xs), function(xs, derivative=1)):
        try:
            value, path = f(Fraction(x)), f.path
        except Unsure:
            continue
        except Undefined:
            yield from [f"value: there is none at {x}, but got {y}"] * (not math.isnan(y))
            continue
        lo, hi = ends(value)
        is_narrow = hi - lo < 1e-20 * min(abs(lo), abs(hi)) + 1e-320
        if is_narrow if math.isnan(y) else not is_near(y, value, 1e-12, 2.3e-308):
            yield f"value: at {x} it is {shown(value)}, not {y}"
        truth = slope_at(f, Fraction(x), value, path) if is_narrow else None
        if truth is not None and not is_near(slope, truth, 1e-11, 1e-30):
            yield f"slope: at {x} it is {shown(truth)}, not {slope}"
    for side, limit in zip((-1, 1), function([-INF, INF])):
        yield from () if math.isnan(limit) else limit_faults(f, side, limit)


def slope_at(f, x, value, path):
    """By differences, where both sides take the same decisions and agree, and no wave fits in the step."""
    step, slopes = Fraction(1, 2**130), []
    for side in (-1, 1):
        beside = sure(f, x + side * step)
        if beside is None or f.path != path:
            return None
        slopes += ends(interval(difference(beside, value)) * side * 2**130)
    lo, hi = min(slopes), max(slopes)
    return iv.mpf([lo, hi]) if hi - lo < 1e-15 * abs(lo) + 1e-30 < 1e10 else None


def trial(seed, budget=0.3):
    """The verdict on one random formula, and every fault in what actcli says of it."""
    formula, lo, hi = random_case(seed)
    f = Oracle(formula, exact=True)
    try:
        typed = parse(formula, exact=True)
    except actcli.Error as refusal:
        assert re.search("smaller constant|has no x|in place of x", str(refusal)), refusal
        return "unknown", []
    check = prove("", typed, lo, hi, budget)[0]
    if check.verdict == "undefined":
        faults = [*hole_faults(f, check.reason)]
    else:
        faults = [*course_faults(f, check, lo, hi), *jump_faults(f, check, lo, hi)]
        faults += witness_faults(f, check.witness, lo, hi) if check.witness else []
    faults += number_faults(formula, random.Random(seed))
    return check.verdict, [f"{formula} on [{lo}, {hi}]: {fault}" for fault in faults]
