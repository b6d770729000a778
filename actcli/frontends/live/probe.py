"""Check a formula against the callable that it came from, on a few inputs."""

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from actcli.errors import Error
from actcli.formula.floats.evaluate import evaluate, value_at
from actcli.formula.floats.formats import FLOAT32, FLOAT64, FORMATS, Format
from actcli.formula.floats.stepwise import Stepwise
from actcli.formula.floats.vectors import VECTORS
from actcli.formula.tree import Node, expand, nodes
from actcli.frontends.formula import builder, catalogue
from actcli.frontends.formula.binding import Binder
from actcli.frontends.formula.reading import Reading
from actcli.frontends.live.calls import Caller, type_name
from actcli.frontends.live.state import Snapshot

# Few are round numbers, since a formula may have a breakpoint or a hole at one.
_SIZES = np.array(
    [0.0013, 0.037, 0.21, 0.43, 0.69, 0.93, 1.27, 1.83, 2.61, 3.37, 4.7, 6.9, 10, 23.3, 71, 307]
)
_INPUTS = np.concatenate([_SIZES, -1.03 * _SIZES[::-1]])
_LOGITS = np.array([0.43, -1.27, 2.61, 0.037, -0.69, 1.83, 2.37, -3.37])
_ROUNDINGS = 4
_FORMULA_ERROR = 1e-12  # relative, of actcli's own values
_SEEDS = 100
# Code with one of these words may make constants of its own that are narrower than float64.
_NARROW = {*FORMATS, "single", "half", "tensor", "as_tensor", "Tensor", "FloatTensor"} - {FLOAT64.name}


def check(
    caller: Caller, readings: Sequence[Reading], values: Mapping[str, Node] = {}, is_traced: bool = False
) -> None:
    """Raise an Error unless each channel's formula gives what the code gives, up to the code's rounding.

    Args:
        caller: calls the code.
        readings: one for each of its channels.
        values: for the parameters that have no default.
        is_traced: then the formulas may hold arithmetic on constants that the code did in float32.
    """
    layout, x = caller.layout, FORMATS[caller.dtype].round(_INPUTS)
    try:
        outputs = caller(layout.spread(x))
        rows = layout.by_channel(outputs.values)
    except Exception as error:
        if caller.takes_arrays and not layout.shape:  # one input may be outside its domain
            check(caller._replace(takes_arrays=False), readings, values, is_traced)
            return
        raise Error(
            f"it raised {type(error).__name__} on some trial inputs, so its formula cannot be checked.",
            "Give the formula as text.",
        ) from error
    formats = _formats(caller, outputs.format) | ({FLOAT32.name} if is_traced else set())
    checked = set()
    for channel, (reading, y) in enumerate(zip(readings, rows, strict=True)):
        if (reading.body, y.tobytes()) not in checked:
            checked.add((reading.body, y.tobytes()))
            typed = Binder(reading, values, exact=False).whole()
            place = f" of channel {channel}" if layout.channel_axes else ""
            _compare(typed, x, y, _narrowest(formats, typed), place)


def _formats(caller: Caller, output_format: str) -> set[str]:
    """Those whose rounding is the code's own.

    Narrower constants count as float32: they are stored exactly, and a trace shows what is made of them.
    """
    has_narrow_constants = _NARROW & {*map(type_name, caller.state.arrays), *caller.state.words}
    return {caller.dtype, output_format, FLOAT32.name if has_narrow_constants else FLOAT64.name}


def _narrowest(formats: set[str], typed: Node) -> Format:
    """Of those, and the ones that the formula converts to."""
    names = formats | {step.format for step in nodes(typed) if step.varies}
    return min((FORMATS[name] for name in FORMATS if name in names), key=lambda format: format.digits)


def _compare(typed: Node, x: np.ndarray, y: np.ndarray, format: Format, place: str) -> None:
    (expected,) = evaluate((expand(typed),), x)
    with np.errstate(all="ignore"):
        allowed = _allowed(x, expected, format)
        differs = ~(abs(y - expected) <= allowed) & (np.isfinite(y) | np.isfinite(expected))
        if differs.any():
            differs[differs] = ~_is_rounding(typed, x[differs], y[differs], allowed[differs], format)
    if differs.any():
        at = np.flatnonzero(differs)[abs(abs(x[differs]) - 1).argmin()]
        raise _disagreement(f"x = {x[at]:.6g}{place}", y[at], expected[at])


def _allowed(x: np.ndarray, expected: np.ndarray, format: Format) -> np.ndarray:
    """A few roundings of the result, and of terms that cancel inside a library, as in x*(1 + erf(x))."""
    ordinary = abs(expected[(abs(x) < 1.5) & np.isfinite(expected)]).max(initial=0)
    unit = max(_ROUNDINGS * 2.0**-format.digits, _FORMULA_ERROR)
    return unit * (np.nan_to_num(abs(expected), posinf=0) + ordinary * np.clip(abs(x), 1, 8))


def _is_rounding(
    typed: Node, x: np.ndarray, y: np.ndarray, allowed: np.ndarray, format: Format
) -> np.ndarray:
    """Whether the formula's own steps stray as far when they are rounded, at the inputs around each x.

    That excuses an overflow, cancellation, and a breakpoint that rounding moves.
    """
    around = format.round(np.outer(x, 1 + np.arange(-4, 5) * 2.0 ** (1 - format.digits)))
    (true,) = evaluate((expand(typed),), around)
    rounded = Stepwise((typed,), format)(around.ravel())[0].reshape(around.shape)
    allowed = allowed + _ROUNDINGS * np.nan_to_num(abs(rounded - true), posinf=0).max(axis=1)
    is_near = (true.min(axis=1) - allowed <= y) & (y <= true.max(axis=1) + allowed)
    is_same = (abs(rounded - y[:, None]) <= allowed[:, None]).any(axis=1) & ~np.isnan(true).all(axis=1)
    # Python's own functions raise an error where a step overflows, even if the result would not.
    overflows = ~np.isfinite(rounded).all(axis=1) | _has_huge_step(typed, x, format)
    return np.where(np.isfinite(y), is_near | is_same, overflows)


def _has_huge_step(typed: Node, x: np.ndarray, format: Format) -> np.ndarray:
    steps = tuple(step for step in nodes(expand(typed)) if step.varies)
    sizes = np.abs(evaluate(steps, x)).reshape(-1, len(x))
    return np.asarray((sizes > format.largest).any(axis=0))


def _disagreement(place: str, given: float, expected: float) -> Error:
    digits = next((n for n in range(6, 17) if f"{given:.{n - 1}g}" != f"{expected:.{n - 1}g}"), 17)
    return Error(
        f"it disagrees with the formula that was found for it: at {place} it gives {given:.{digits}g}, "
        f"and the formula {'no value' if np.isnan(expected) else format(expected, f'.{digits}g')}.",
        "Give the formula as text.",
    )


def check_repeatable(caller: Caller) -> None:
    """Raise an Error if the outputs depend on Python's or numpy's random numbers."""
    x = caller.layout.spread(_INPUTS)

    def outputs(seed: int) -> tuple[bytes, bool]:
        """And whether any numbers were drawn."""
        with caller.state.undone():
            random.seed(seed)
            np.random.seed(seed)
            y = caller.without_undoing(x).values.tobytes()
            next_draws = random.random(), np.random.random()
        return y, next_draws != (random.Random(seed).random(), np.random.RandomState(seed).random())

    try:
        first, has_drawn = outputs(0)
        differs = has_drawn and any(outputs(seed)[0] != first for seed in range(1, _SEEDS))
    except Exception:  # which `check` reports
        return
    if differs:
        raise random_output()


def random_output() -> Error:
    return Error("its output is random.", "If it is only random in training, call eval() on it first.")


# Functions of a whole vector.


def vector_call(reading: Reading) -> Node | None:
    """The call of softmax or the like, if that is what the reading is."""
    root = reading.body.args[0] if reading.body.op == "cast" else reading.body
    return root if (row := catalogue.lookup(builder.called(root) or "")) and row.vector else None


def check_vector(code: Callable[[Any], Any], reading: Reading, values: Mapping[str, Node]) -> bool:
    """As `check`, on one row of logits. False if the code cannot be called on it."""
    shape = (1,) * max(reading.axes, default=1) + _LOGITS.shape
    state = Snapshot(code)
    for caller in (Caller(code, state, takes_tensors=is_torch) for is_torch in (False, True)):
        try:
            outputs = caller(_LOGITS.reshape(shape))
        except Exception:
            continue
        y, expected = outputs.values.ravel(), _vector_values(reading, values)
        if y.shape != expected.shape:
            return False
        format = _narrowest(_formats(caller, outputs.format), reading.as_written or reading.body)
        allowed = max(_ROUNDINGS * len(y) * 2.0**-format.digits, _FORMULA_ERROR) * abs(expected).max()
        if (differs := ~(abs(y - expected) <= allowed) & np.isfinite(expected)).any():
            at = differs.argmax()
            raise _disagreement(f"place {at} of {_LOGITS.tolist()}", y[at], expected[at])
        return True
    return False


def _vector_values(reading: Reading, values: Mapping[str, Node]) -> np.ndarray:
    call, binder = vector_call(reading), Binder(reading, values, exact=False)
    assert call
    row = catalogue.NAMES[call.value.text]
    (logits, *args), keywords = builder.arguments(call)
    keywords = {name: binder.bound(tree) for name, tree in keywords.items()}
    (tree,) = binder.row_values(row, tuple(map(binder.bound, args)), keywords).values()
    vector, setting = VECTORS[row.name], value_at(expand(tree), 0.0)
    if vector.kernel is None:
        value, gate = np.split(_LOGITS, 2)[:: -1 if setting else 1]
        activation = Binder(Reading(builder.call(vector.gate, builder.X)), {}, exact=False).whole()
        return value * evaluate((expand(activation),), gate)[0]
    with np.errstate(all="ignore"):
        z = vector.sign * evaluate((expand(binder.whole(logits)),), _LOGITS)[0][None] / setting
        return vector.kernel(vector, z - z.max(), (np.array([0]), z.argmax(axis=1))).values[0]
