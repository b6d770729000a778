"""Sort what a question was asked about into functions, kernels, files and data."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from actcli.api.function import Function
from actcli.data import Kernel
from actcli.errors import Error, excerpt
from actcli.frontends.c_or_latex import is_latex
from actcli.frontends.callables import Unread, from_callable
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.names import is_function_name
from actcli.frontends.functions import AnyFunction
from actcli.frontends.written import labelled
from actcli.inputs.memory import as_array

Subject = Any  # a function's text, a Function, a callable, a path, an array, or a mapping of arrays

# Compiled on first use, since a catalogue name needs none of them.
_EXTENSION = r"[^()*]*\.(?!pi$|e$|inf$|e[-+]?\d)[A-Za-z]\w*"
_KNOWN_EXTENSION = r"(?i)\.(ya?ml|jsonl?|md|[ct]sv|txt|gz|parquet|np[yz]|pth?|safetensors)$"
_CODE = r"\n|^\s*(return|lambda) |^self\.|^(nn|keras|tf|torch|jax)\.(\w+\.)*[A-Z]\w+$"
_FOLDERS = r"(\.{0,2}|~)[/\\].*|[A-Za-z]:[/\\].*|[\w.-]+([/\\][\w.-]*)+"


class Subjects(NamedTuple):
    functions: list[str | Unread | AnyFunction]
    kernels: list[Kernel]
    paths: list[str]
    data: list[object]
    notes: list[str]


def sort_subjects(subjects: Sequence[Subject], runs_kernels: bool = False) -> Subjects:
    """A callable is run if `runs_kernels`, and is otherwise read from its source."""
    found = Subjects([], [], [], [], [])
    for subject in (each for given in subjects for each in _listed(given)):
        if isinstance(subject, os.PathLike | str) and labelled(os.fspath(subject)).path:
            found.functions.append(os.fspath(subject))
        elif isinstance(subject, os.PathLike) or (isinstance(subject, str) and _is_file(subject)):
            found.paths.append(os.fspath(subject))
            if isinstance(subject, str) and _could_be_function(subject):
                found.notes.append(
                    f"{excerpt(subject)} was taken as the file of that name. "
                    "For the function, put it in brackets."
                )
        elif runs_kernels and callable(subject) and not isinstance(subject, Function):
            found.kernels.append(_kernel(subject))
        elif isinstance(subject, str) or callable(subject):
            found.functions.append(as_function(subject))
        else:
            found.data.append(subject)
    return found


def _listed(subject: Subject) -> Sequence[Subject]:
    """A list of functions or paths stands for them. Any other list is data."""
    is_list = isinstance(subject, list | tuple) and len(subject) > 0
    are_subjects = is_list and all(isinstance(each, str | os.PathLike) or callable(each) for each in subject)
    return subject if are_subjects else [subject]


def as_function(subject: Subject) -> str | Unread | AnyFunction:
    if isinstance(subject, Function):
        return subject.definition
    return subject if isinstance(subject, str) else from_callable(subject)


def _could_be_function(argument: str) -> bool:
    return is_function_name(argument) or bool(re.fullmatch(r"[-+*/\d]*x[-+*/\dx]*", argument))


def _is_file(argument: str) -> bool:
    if catalogue.lookup(argument):
        return False
    if argument == "-" or os.path.lexists(argument):
        return True
    if is_function_name(argument) or re.search(_CODE, argument):
        return False
    if is_latex(argument) and re.search(r"^\\[a-zA-Z]|[{}$]", argument):
        return bool(re.search(_KNOWN_EXTENSION, argument))
    is_folder_path = re.fullmatch(_FOLDERS, argument) and not re.search(
        r"(?<!\w)\d*x(?!\w)|^[\d./]+$", argument
    )
    looks_like_path = (re.fullmatch(_EXTENSION, argument) or is_folder_path) and "=" not in argument
    return bool(looks_like_path or re.search(_KNOWN_EXTENSION, argument))


def _kernel(code: Callable[[np.ndarray], object]) -> Kernel:
    label = getattr(code, "__name__", type(code).__name__)

    def call(x: np.ndarray) -> np.ndarray:
        try:
            result = code(x.astype(np.float32))  # a copy, which the kernel may overwrite
        except TypeError as error:
            error.add_note(
                "A kernel is called on a float32 numpy array. torch.from_numpy makes a tensor of it."
            )
            raise
        y = as_array(result)
        if y.shape != x.shape:
            raise Error(
                f"{excerpt(label)} gave an array of shape {y.shape} for one of shape {x.shape}.",
                "Return an output for each input.",
            )
        return y.astype(np.float64)

    return Kernel(label, call)
