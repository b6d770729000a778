"""Where a gradient and the true slopes come from, for each kind of function and gradient.

    function    gradient            how it is judged
    read        a formula           by proof
    read        none                by following autograd through the code, at samples
    run         none                by running autograd, at samples
    either      code that is run    at samples

The true slopes are a formula's wherever there is one. Otherwise they are differences of the outputs.
"""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from actcli.api.function import Function as PublicFunction
from actcli.api.running import is_code
from actcli.api.subjects import Subject, as_function
from actcli.api.written_gradients import ReadGradient, read_gradients, run_gradients
from actcli.compute.gradients import truth
from actcli.compute.gradients.arguments import UPSTREAM, Arguments, with_ignored_upstream
from actcli.compute.gradients.sampled import (
    REACH,
    THINNED,
    Gradient,
    Tolerance,
    Trial,
    in_two_formats,
    ordinary_inputs,
)
from actcli.data import Span
from actcli.errors import Error, excerpt
from actcli.formula.derivative import slope
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import FLOAT32, FLOAT64, Format
from actcli.formula.tree import Node, X, nodes, parameter, substitute
from actcli.frontends.functions import Function, bind
from actcli.frontends.parser import parse
from actcli.render.text import domain
from actcli.results.gradients import Finding
from actcli.wording import option

if TYPE_CHECKING:
    from actcli.running.named import Loaded

Findings = Iterator[tuple[str, Finding]]  # each with its label
_OUTPUT = parameter("y")
_MOST_NAMED = 4  # parameters in a message


class Asked(NamedTuple):
    """The options of one call of `check_gradient`, and what it gathers on the way."""

    gradient: Subject
    roles: Mapping[str, str]  # of the gradient's arguments, where the user gave them
    wrt: str
    tolerance: float | None
    span: Span | None
    sweep: Mapping[str, Sequence[str]]
    run: bool
    dtype: Format | None
    budget: float
    notes: list[str]
    sources: list[str]
    used: list[str]  # the parameters that some function took

    @property
    def sampled_span(self) -> Span:
        return self.span or (-REACH, REACH)

    @property
    def format(self) -> Format:
        return self.dtype or FLOAT32


class _Forward(NamedTuple):
    """What is known of the function whose gradient is in question."""

    label: str
    outputs: Gradient
    truth: truth.Truth
    is_sure: bool = True  # the true slopes are precise enough to confirm a gradient
    formula: Function | None = None
    settings: Mapping[str, str] = {}


def runs_autograd(subject: Subject, asked: Asked) -> bool:
    """A live callable needs no `run`."""
    is_live = callable(subject) and not isinstance(subject, PublicFunction)
    return is_live and asked.gradient is None and "torch" in sys.modules


def of_formula(function: Function, asked: Asked) -> Findings:
    asked.used.extend(function.parameters)
    if asked.wrt != "x" and asked.wrt not in function.parameters:
        raise Error(
            f"{excerpt(function.label)} has no parameter {excerpt(asked.wrt)}.", "Name one that it has."
        )
    if asked.gradient is None:
        yield function.label, _by_following_autograd(function, asked)
    elif asked.run and is_code(asked.gradient):
        yield from _by_running_gradient(_read_forward(function, asked), asked)
    else:
        from actcli.compute.gradients.proved import by_proof

        tree, span = function.exact_tree(), asked.span or (-math.inf, math.inf)
        true_slope, kinked = _true_slope(function, asked.wrt), tree if asked.wrt == "x" else None
        forward = _read_forward(function, asked)
        for read in _written_gradients(function.parameters, asked):
            written = read.tree(read.arguments, tree)
            found = by_proof(written, true_slope, kinked, span, asked.tolerance, asked.budget)
            found = _qualified(found, read.arguments, partial(_values_of, read, forward), forward, asked)
            yield function.label + read.suffix, found._replace(covered=domain(*map(float, span)))


def of_code(code: "Loaded", subject: Subject, asked: Asked) -> Findings:
    """`subject` is what the code was loaded from, which may also be readable."""
    asked.used.extend(code.settings)
    asked.sources.extend(code.sources)
    if asked.gradient is None:
        yield code.label, _by_running_autograd(code, subject, asked)
        return
    kernel = code.kernel(asked.format)
    asked.notes.append(f"Run with {kernel.description}.")

    def outputs(x: np.ndarray) -> np.ndarray:
        return kernel.call(x).astype(np.float64)

    forward = _verified_forward(code, subject, outputs, asked)
    if forward is None:
        if asked.wrt != "x":
            raise Error(f"{option('wrt')} needs a function that can be read.", "Give its formula.")
        precise = code.kernel(FLOAT64).call if callable(code.code) else outputs
        forward = _measured_forward(code, outputs, lambda x, step: precise(x + step), asked)
    yield from _by_running_gradient(forward, asked)


def _true_slope(function: Function, wrt: str) -> Node:
    if wrt == "x":
        return slope(function.exact_tree())
    symbol = parameter(wrt)
    by_symbol = slope(function.with_symbols({wrt: symbol})[0], wrt=symbol)
    return substitute(by_symbol, {symbol: parse(function.parameters[wrt], exact=True)})


def _read_forward(function: Function, asked: Asked) -> _Forward:
    slopes = truth.of_formula(_true_slope(function, asked.wrt))

    def outputs(x: np.ndarray) -> np.ndarray:
        return evaluate((function.tree,), x)[0]

    return _Forward(function.label, outputs, slopes, True, function, function.parameters)


def _verified_forward(code: "Loaded", subject: Subject, outputs: Gradient, asked: Asked) -> _Forward | None:
    """The code's formula, if it can be read and gives what the code gives."""
    x = asked.format.round(np.multiply.outer([1, 7.3, 61], ordinary_inputs((-2, 2))).ravel())
    x = np.append(x, asked.format.round(ordinary_inputs(asked.sampled_span)))
    with suppress(Error, ValueError), np.errstate(all="ignore"):
        settings = {name: [text] for name, text in code.settings.items()}
        ((function,),) = bind(
            [[as_function(subject if isinstance(subject, str) else code.code)]], settings, {}
        )
        if not isinstance(function, Function) or asked.wrt not in ("x", *function.parameters):
            return None
        forward = _read_forward(function, asked)
        read, ran = forward.outputs(x), outputs(x)
        allowed = (
            64 * 2.0 ** -min(asked.format.digits, FLOAT32.digits) * (1 + abs(x)) * np.maximum(abs(read), 1)
        )
        if not (abs(read - ran) > allowed)[np.isfinite(ran)].any():
            return forward._replace(label=code.label, outputs=outputs)
    return None


def _measured_forward(code: "Loaded", outputs: Gradient, shifted: truth.Shifted, asked: Asked) -> _Forward:
    with np.errstate(all="ignore"):
        slopes, is_sure = truth.by_differences(shifted, ordinary_inputs(asked.sampled_span), asked.wrt == "x")
    return _Forward(code.label, outputs, slopes, is_sure, None, code.settings)


def _shared_values(settings: Mapping[str, str], asked: Asked) -> Mapping[str, Sequence[str]]:
    """A gradient shares its function's `settings`."""
    return {**asked.sweep, **{name: [text] for name, text in settings.items() if text}}


def _written_gradients(settings: Mapping[str, str], asked: Asked) -> Iterator[ReadGradient]:
    for read in read_gradients(asked.gradient, _shared_values(settings, asked), asked.roles):
        asked.used.extend([*read.function.parameters, *read.constants])
        asked.sources.extend(read.function.sources)
        yield read


def _by_following_autograd(function: Function, asked: Asked) -> Finding:
    from actcli.compute.gradients.backward import backward
    from actcli.formula.floats.stepwise import Stepwise

    origin, to_run = function.origin, f"Add {option('run', True)} to check what autograd gives."
    if origin.unseen_backward:
        unseen = ", ".join(origin.unseen_backward)
        return Finding("unknown", "model", reason=f"It depends on {unseen}, which was not read. {to_run}")
    if not origin.autograd:
        raise Error(
            f"{excerpt(function.label)} has no gradient of its own.",
            f"Write one with {option('gradient')}, or give a framework's code.",
        )
    if asked.wrt != "x":
        raise Error(f"{option('wrt')} needs {option('gradient')} here.", to_run)
    forward = _read_forward(function, asked)

    def judged(masks: bool) -> Finding:
        def gradient(dtype: Format, x: np.ndarray) -> np.ndarray:
            (values,) = Stepwise((backward(function.typed, masks),), dtype)(x)
            return np.broadcast_to(values, x.shape).astype(np.float64)

        return _at_samples(forward, partial(gradient, asked.format), partial(gradient, FLOAT64), asked)

    found = judged(masks=True)
    if found.nonfinite and origin.skips_branches:
        return Finding("unknown", "model", reason=f"A branch that it may skip has no slope. {to_run}")
    if found.verdict == "correct" and origin.autograd != "PyTorch" and judged(masks=False).nonfinite:
        reason = f"An infinite slope meets a flat part, where {origin.autograd} may give NaN."
        return Finding("unknown", "model", reason=reason)
    return found._replace(reason=f"{found.reason} The code was read, and not run.".strip())


def _by_running_autograd(code: "Loaded", subject: Subject, asked: Asked) -> Finding:
    if not callable(code.code) or "torch" not in sys.modules:
        raise Error(
            f"{excerpt(code.label)} is not PyTorch's, so it has no autograd to run.",
            f"Name its gradient with {option('gradient')}.",
        )
    from actcli.running.autograd import Autograd
    from actcli.running.calling import versions

    if asked.run:
        asked.notes.append(f"Run with {versions()}.")
    autograd, dtype = Autograd(code.label, code.code, asked.wrt, UPSTREAM), asked.format
    probe = ordinary_inputs(asked.sampled_span)
    autograd.check_elementwise(probe, dtype)
    widest = FLOAT64 if autograd.takes_float64(probe) else dtype
    outputs = partial(autograd.outputs, dtype=widest)
    forward = _verified_forward(code, subject, outputs, asked._replace(dtype=widest)) or _measured_forward(
        code, outputs, lambda x, step: autograd.outputs(x, widest, step), asked
    )
    wide = partial(autograd.gradient, dtype=FLOAT64) if widest is FLOAT64 else None
    found = with_ignored_upstream(_at_samples(forward, partial(autograd.gradient, dtype=dtype), wide, asked))
    if found.verdict == "correct" and asked.wrt == "x" and (names := autograd.learned_parameters()):
        listed = ", ".join(names[:_MOST_NAMED]) + (" and more" if len(names) > _MOST_NAMED else "")
        return found._replace(reason=f"Not checked: the gradient by {listed}. Add {option('wrt', names[0])}.")
    return found


def _by_running_gradient(forward: _Forward, asked: Asked) -> Findings:
    """A written gradient, which is given the function's real outputs as y."""

    def judged(arguments: Arguments, gradient: Callable[[Arguments], Gradient]) -> Finding:
        found = _at_samples(forward, gradient(arguments), None, asked)
        return _qualified(found, arguments, gradient, forward, asked)

    if not is_code(asked.gradient):
        for read in _written_gradients(forward.settings, asked):
            yield forward.label + read.suffix, judged(read.arguments, partial(_values_of, read, forward))
        return
    values = _shared_values(forward.settings, asked)
    for code in run_gradients(asked.gradient, values, asked.roles, asked.format):
        asked.used.extend(code.settings)
        asked.sources.extend(code.sources)
        asked.notes.append(f"Run with {code.description}.")
        yield forward.label + code.suffix, judged(code.arguments, partial(code.gradient, forward.outputs))


def _qualified(
    found: Finding,
    arguments: Arguments,
    gradient: Callable[[Arguments], Gradient],
    forward: _Forward,
    asked: Asked,
) -> Finding:
    """With what it owes to the way that the gradient's arguments were taken."""
    if arguments.is_guessed:
        asked.notes.append(f"For the gradient, {arguments.described()}.")
    if arguments.upstream != 1:
        found = with_ignored_upstream(found)
    if found.verdict != "wrong" or arguments.is_stated:
        return found
    with suppress(Error), np.errstate(all="ignore"):
        swapped, x = gradient(arguments.swapped()), ordinary_inputs(asked.sampled_span)[::25]
        is_near = (abs(swapped(x) - forward.truth(x).value) > 0.1).mean() < 0.2  # a quick look saves time
        if is_near and _at_samples(forward, swapped, None, asked).verdict != "wrong":
            return arguments.if_swapped(found)
    return found


def _values_of(read: ReadGradient, forward: _Forward, arguments: Arguments) -> Gradient:
    written = read.tree(arguments, forward.formula.exact_tree() if forward.formula else _OUTPUT)
    if _OUTPUT not in nodes(written):
        return lambda x: evaluate((written,), x)[0]
    if written.varies:
        raise Error(
            "a formula in both x and y needs a function that can be read.", "Give the gradient's code."
        )
    return lambda x: evaluate((substitute(written, {_OUTPUT: X}),), forward.outputs(x))[0]


def _at_samples(forward: _Forward, gradient: Gradient, wide: Gradient | None, asked: Asked) -> Finding:
    span = asked.sampled_span
    with np.errstate(all="ignore"):
        tolerance = Tolerance.of(forward.truth, span, asked.tolerance)
    trees = [forward.formula.tree] if forward.formula else []
    every = 1 if asked.wrt == "x" else THINNED  # by a parameter, autograd may need a call for each
    found = in_two_formats(Trial(gradient, forward.truth, tolerance, asked.format), wide, span, trees, every)
    if found.verdict == "correct" and not forward.is_sure:
        reason = (
            "It looks right, but the function has no formula, and its outputs are too coarse to confirm it."
        )
        found = found._replace(verdict="unknown", reason=reason)
    return found._replace(covered=f"{domain(*map(float, span))} in {asked.format.name}")
