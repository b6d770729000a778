"""Decide which subjects are run and not read, and make kernels of them."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from actcli.api.function import Function
from actcli.data import Kernel
from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import Format
from actcli.frontends.callables import from_callable
from actcli.frontends.functions import Labelled, distinct
from actcli.frontends.origin import Origin
from actcli.frontends.written import labelled
from actcli.running.libraries import library
from actcli.wording import option

if TYPE_CHECKING:
    from actcli.running.named import Loaded

_MOST_CALLS_NAMED = 4


class Running(NamedTuple):
    """What the caller allowed to be executed. It comes from options alone, and never from a file."""

    run: bool = False  # code that is named, and callables
    call: str | None = None
    callables: bool = False  # those, also without `run`


class Kernels(NamedTuple):
    kernels: list[Kernel]
    unrun: list[Any]  # the subjects that are left to be read
    parameters: set[str]  # the settings that the code took
    sources: list[str]  # the files that it came from
    repeatable: set[str]  # the labels of those that may be called more often than the question needs

    def elementwise_only(self, on_grid: bool) -> list[Kernel]:
        """Python may take a whole vector that the user gave. Any other block of inputs is actcli's choice."""
        return [
            _checked(kernel)
            if kernel.label in self.repeatable and (on_grid or kernel.thread_safe)
            else kernel
            for kernel in self.kernels
        ]


def unlabelled(subject: Any) -> Any:
    return subject.argument if isinstance(subject, Labelled) else subject


def is_code(subject: object) -> bool:
    """Whether there is anything to execute, as there is not in a formula."""
    subject = unlabelled(subject)
    if not isinstance(subject, str):
        return callable(subject) and not isinstance(subject, Function)
    written = labelled(subject)
    return bool(library(written.text)) or written.language in ("C", "Python")


def loaded(subject: Any, call: str | None, sweep: Mapping[str, Sequence[str]]) -> "list[Loaded]":
    """Code that is named, or a live callable, ready to call. A layer gives one for each of its channels."""
    from actcli.running.named import Loaded, load
    from actcli.running.python_functions import is_autograd_function

    label, code = subject.label if isinstance(subject, Labelled) else None, unlabelled(subject)
    if isinstance(code, str):
        written = labelled(code)
        found = load(written._replace(label=label or written.label), call, sweep)
    else:
        function = code.apply if is_autograd_function(code) else code
        found = [Loaded(label or from_callable(code).label, function)]
    if "torch" not in sys.modules:
        return found
    from actcli.running.channels import channels

    return [
        whole._replace(label=whole.label + suffix, code=part)
        for whole in found
        for suffix, part in channels(whole.code)
    ]


def make_kernels(
    subjects: Sequence[Any], running: Running, dtype: Format | None, sweep: Mapping[str, Sequence[str]]
) -> Kernels:
    if running.call is not None and not running.run:
        raise Error(f"{option('call')} executes code.", f"Add {option('run', True)} to allow that.")
    found = Kernels([], [], set(), [], set())
    for subject in labelled_apart(subjects):
        may_run = running.run or (running.callables and callable(unlabelled(subject)))
        if not (dtype and may_run and is_code(subject)):
            refuse_library(subject)
            found.unrun.append(subject)
            continue
        for code in loaded(subject, running.call, sweep):
            found.kernels.append(code.kernel(dtype, is_named=running.run))
            found.parameters.update(code.settings)
            found.sources.extend(code.sources)
            if running.run or code.is_layer:
                found.repeatable.add(code.label)
    return found


def _checked(kernel: Kernel) -> Kernel:
    """The kernel, which on its first call is refused if its outputs depend on the other inputs of a block."""
    is_checked = False

    def call(x: np.ndarray) -> np.ndarray:
        nonlocal is_checked
        y = kernel.call(x)
        if not is_checked and x.size > 1:
            is_checked, half = True, x.size // 2
            altered = x.copy()
            altered.flat[half:] = x.flat[0]
            # SIMD code may choose its method, and so its rounding, by all of a register's inputs.
            again = kernel.call(altered).flat[:half]
            if not np.allclose(y.flat[:half], again, rtol=0.01, atol=1e-30, equal_nan=True):
                raise Error(
                    f"{excerpt(kernel.label)} is not elementwise: it is random, or depends on other inputs.",
                    "Save the kernel's x and y, and give that file.",
                )
        return y

    return kernel._replace(call=call)


def labelled_apart(subjects: Sequence[Any]) -> list[Any]:
    """Callables that share a name get the labels that they would have if they were read."""
    live = {
        id(subject): from_callable(subject) for subject in subjects if callable(subject) and is_code(subject)
    }
    apart = distinct(list(live.values()))
    labels = {key: found.label for key, found in zip(live, apart) if isinstance(found, Labelled)}
    return [
        Labelled(labels[id(subject)], subject) if id(subject) in labels else subject for subject in subjects
    ]


def refuse_library(subject: object) -> None:
    subject = unlabelled(subject)
    if isinstance(subject, str) and library(labelled(subject).text):
        raise Error(
            f"{excerpt(subject)} is compiled, so it cannot be read.",
            f"To call it, name it as the function and add {option('run', True)}.",
        )


def why_only_a_model(origin: Origin, dtype: Format | None) -> str | None:
    """Why figures from actcli's own rounding of this code need not be those of the code that runs."""
    if not dtype or not origin.library_calls:
        return None
    calls = ", ".join(origin.library_calls[:_MOST_CALLS_NAMED])
    more = " and more" if len(origin.library_calls) > _MOST_CALLS_NAMED else ""
    return (
        f"This is only a model of the code: the rounding of {calls}{more} is a library's. "
        f"Add {option('run', True)} to measure it, or give its x and y in a file."
    )


def why_slopes_are_unseen(origin: Origin) -> str | None:
    """Why the slopes of this code's values need not be the gradient that training uses."""
    if not origin.unseen_backward:
        return None
    return (
        f"Its gradient depends on {', '.join(origin.unseen_backward)}, which was not followed. "
        "check-gradient can run it."
    )
