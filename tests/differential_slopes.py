"""What `compare -d` and `describe` say of random formulas' slopes, set against the oracle's differences."""

import math
import random
import re
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import mpmath as mp

import actcli
from actcli.compute.describe.properties import prove_shape
from actcli.proof.bounds.slopes import slope_distance
from tests.differential import is_near, random_case, simple, sure
from tests.oracle import Oracle, difference, ends, interval, iv

STEP = Fraction(1, 2**130)
PLACES = [Fraction(x) for x in ("-41.3", "-2", "-1", "-0.3", "0", "0.5", "1", "2.6", "9.4")]
OFFSETS = [Fraction(0), Fraction(1, 10**12), Fraction(-1, 10**12)]
# Each is the same function as {f}, but has breakpoints or steps that the chain rule stumbles over.
RESPELLINGS = [
    *("relu({f})-relu(-{f})", "sign({f})*sqrt({f}**2)", "floor({f})+relu({f}%1)", "where(x==1,{f},{f})"),
    *("{f}+sqrt(x+abs(x))-sqrt(2*relu(x))", "min({f},0)+max({f},0)"),
]
CHANGES = ["{f}", "{f}", "{f}+0.1*min(x,0)", "{f}+tanh(x)/8", "{f}+floor(x)", "{f}*1.01", "{g}", "{g}"]


@lru_cache(maxsize=256)
def one_sided(f, x, side):
    """The slope on one side of x, by differences. None if it is in doubt, or very steep, or f jumps."""
    here, near, far = (sure(f, x + side * steps * STEP) for steps in (0, 1, 1024))
    if None in (here, near, far):
        return None
    with mp.workprec(iv.prec):
        quotients = [interval(difference(y, here)) * side * 2**130 / n for y, n in ((near, 1), (far, 1024))]
        lo, hi = min(ends(q)[0] for q in quotients), max(ends(q)[1] for q in quotients)
        return lo if hi - lo < 1e-15 * abs(lo) + 1e-30 < 1e-3 else None


def true_slope(f, x):
    """The derivative, where both sides agree on one. It takes no notice of the formula's branches."""
    left, right = one_sided(f, x, -1), one_sided(f, x, 1)
    is_smooth = None not in (left, right) and abs(left - right) < 1e-15 * abs(left) + 1e-30
    return left if is_smooth else None


def beside(x):
    return [Fraction(x) + offset * (1 + abs(Fraction(x))) for offset in OFFSETS] if math.isfinite(x) else []


def read(formula):
    """None for the few that are refused."""
    try:
        return actcli.function(f"f={formula}")
    except actcli.Error as refusal:
        assert re.search("smaller constant|has no x|in place of x", str(refusal)), refusal
        return None


def random_pair(seed):
    """A formula, and mostly a near relation of it, since unrelated ones tend to be infinitely far apart."""
    rng = random.Random(seed)
    (f, lo, hi), g = random_case(seed), random_case(seed + 10**9)[0]
    respelt = rng.choice([*RESPELLINGS, "{f}", "{f}"]).format(f=f"({f})")
    return rng.choice(CHANGES).format(f=f"({respelt})", g=g), f, lo, hi


def slope_gap(f, g, x):
    ours, theirs = true_slope(f, x), true_slope(g, x)
    if ours is None or theirs is None:
        return None
    with mp.workprec(iv.prec):
        return abs(ours - theirs), 1e-14 * abs(theirs) + 1e-29


def compare_faults(distance, formula, against, lo, hi):
    found = distance.absolute
    f, g, largest = Oracle(formula, exact=True), Oracle(against, exact=True), found.value
    if found.proved:
        for x in (x for x in [*PLACES, *beside(found.at)] if lo <= x <= hi):
            if (gap := slope_gap(f, g, x)) and gap[0] > largest * (1 + 1e-11) + gap[1]:
                yield f"at {x} the slopes differ by {gap[0]}, which is more than {largest}"
    place = simple(found.at, 2e-16) if math.isfinite(found.at) else None
    gaps = [slope_gap(f, g, x) for x in beside(place)] if place is not None else [None]
    is_claim_of_a_hole = math.isinf(largest) and distance.mismatches
    can_check = all(gaps) and (is_claim_of_a_hole or largest < 1e6)
    if can_check and largest > max(gap + doubt for gap, doubt in gaps) * (1 + 1e-6) + 1e-9:
        yield f"at {place} the slopes differ by {gaps[0][0]}, not by {largest}"


def eval_faults(function, formula):
    """On breakpoints too. The inputs are few bits long, so that floats hold them."""
    f, xs = Oracle(formula, exact=False), [-1, 0, 0.5, 1, 2]
    for x, slope in zip(xs, function(xs, derivative=1)):
        truth = true_slope(f, Fraction(x))
        if truth is not None and not is_near(slope, iv.mpf(truth), 1e-11, 1e-29):
            yield f"at {x} eval gives the slope {slope}, not {truth}"


def compare_trial(seed, budget=0.2):
    """Whether the largest error was proved, and every fault in it."""
    formula, against, lo, hi = random_pair(seed)
    functions = read(formula), read(against)
    if None in functions:
        return False, []
    found = slope_distance(*(f.definition.exact_tree() for f in functions), 1, lo, hi, budget)
    faults = [*compare_faults(found, formula, against, lo, hi), *eval_faults(functions[0], formula)]
    return found.absolute.proved, [
        f"{formula} against {against} on [{lo}, {hi}]: {fault}" for fault in faults
    ]


def range_faults(found, f):
    slopes = {x: slope for x in PLACES if (slope := true_slope(f, x)) is not None}
    for x, slope in slopes.items():
        leeway = 1e-11 * abs(slope) + 1e-29
        if "min_slope" not in found.unproved and not slope >= found.shape.min_slope - leeway:
            yield f"at {x} the slope is {slope}, below {found.shape.min_slope}"
        if "max_slope" not in found.unproved and not slope <= found.shape.max_slope + leeway:
            yield f"at {x} the slope is {slope}, above {found.shape.max_slope}"


def lipschitz_faults(found, f):
    values = [(x, y) for x in PLACES if (y := sure(f, x)) is not None]
    for (a, first), (b, second) in pairwise(values if "lipschitz" not in found.unproved else []):
        lo, hi = ends(difference(second, first))
        if max(lo, -hi) > float(b - a) * found.shape.lipschitz * (1 + 1e-11) + 1e-300:
            yield f"from {a} to {b} it is steeper than {found.shape.lipschitz}"


def kink_faults(found, f):
    for x in PLACES:
        left, right = one_sided(f, x, -1), one_sided(f, x, 1)
        if left is None or right is None:
            continue
        if abs(left - right) > 1e-9 * abs(left) + 1e-20 and "kinks" not in found.unproved:
            yield from [f"the kink at {x} is not listed"] * (float(x) not in found.shape.kinks)
        elif left == right and abs(x) < 100 and float(x) in found.shape.kinks:
            yield f"there is no kink at {x}"


def spelling_faults(found, plain):
    """A convention that was taken for a slope would show in one spelling alone."""
    for name in ("min_slope", "max_slope", "lipschitz") if plain.check.verdict != "undefined" else ():
        ours, theirs = getattr(found.shape, name), getattr(plain.shape, name)
        if name not in found.unproved + plain.unproved and not math.isclose(ours, theirs, rel_tol=1e-11):
            yield f"{name} is {ours}, but {theirs} as first spelt"


def describe_trial(seed, budget=0.2):
    """Whether the range of the slope was proved, and every fault in it, in the kinks and in `lipschitz`."""
    formula = plain = random_case(seed)[0]
    if seed % 4 == 0:
        formula = random.Random(seed).choice(RESPELLINGS).format(f=f"({plain})")
    if (function := read(formula)) is None:
        return False, []
    found = prove_shape(function.definition, budget)[0]
    if found.check.verdict == "undefined":
        return True, []
    f = Oracle(formula, exact=True)
    faults = [*range_faults(found, f), *lipschitz_faults(found, f), *kink_faults(found, f)]
    if formula != plain:
        faults += spelling_faults(found, prove_shape(read(plain).definition, budget)[0])
    return not {"min_slope", "max_slope"} & set(found.unproved), [f"{formula}: {fault}" for fault in faults]
