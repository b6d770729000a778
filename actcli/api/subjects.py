"""Sort what a question was asked about into functions, files and data."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from actcli.api.function import Function
from actcli.errors import excerpt
from actcli.frontends.c_or_latex import is_latex
from actcli.frontends.callables import from_callable
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.names import is_function_name
from actcli.frontends.functions import Labelled
from actcli.frontends.written import labelled
from actcli.running.libraries import library

Subject = Any  # a function's text, a Function, a callable, a path, an array, or a mapping of arrays

# Compiled on first use, since a catalogue name needs none of them.
_EXTENSION = r"[^()*]*\.(?!pi$|e$|inf$|e[-+]?\d)[A-Za-z]\w*"
_KNOWN_EXTENSION = r"(?i)\.(ya?ml|jsonl?|md|[ct]sv|txt|gz|parquet|np[yz]|pth?|safetensors)$"
_CODE = r"\n|^\s*(return|lambda) |^self\.|^(nn|keras|tf|torch|jax)\.(\w+\.)*[A-Z]\w+$"
_FOLDERS = r"(\.{0,2}|~)[/\\].*|[A-Za-z]:[/\\].*|[\w.-]+([/\\][\w.-]*)+"


class Subjects(NamedTuple):
    functions: Sequence[Subject] = ()  # text, Functions and callables
    paths: Sequence[str] = ()
    data: Sequence[object] = ()
    notes: Sequence[str] = ()


def sort_subjects(subjects: Sequence[Subject]) -> Subjects:
    functions, paths, data, notes = [], [], [], []
    for subject in (item for given in subjects for item in _listed(given)):
        is_text = isinstance(subject, os.PathLike | str)
        if is_text and _names_code(os.fspath(subject)):
            functions.append(os.fspath(subject))
        elif isinstance(subject, os.PathLike) or (is_text and _is_file(subject)):
            paths.append(os.fspath(subject))
            if isinstance(subject, str) and _could_be_function(subject):
                notes.append(
                    f"{excerpt(subject)} was taken as the file of that name. "
                    "For the function, put it in brackets."
                )
        elif is_text or callable(subject) or isinstance(subject, Labelled):
            functions.append(subject)
        else:
            data.append(subject)
    return Subjects(functions, paths, data, notes)


def _names_code(argument: str) -> bool:
    """A source file or a shared library."""
    written = labelled(argument)
    return bool(written.path or library(written.text))


def _listed(subject: Subject) -> Sequence[Subject]:
    """A list of functions or paths stands for them, and a mapping labels functions. Any other is data."""
    if isinstance(subject, Mapping) and subject and all(map(_is_function, subject.values())):
        return [Labelled(str(label), function) for label, function in subject.items()]
    if isinstance(subject, list | tuple) and subject and not isinstance(subject, Labelled):
        are_subjects = all(isinstance(item, os.PathLike) or _is_function(item) for item in subject)
        return subject if are_subjects else [subject]
    return [subject]


def _is_function(subject: Subject) -> bool:
    return isinstance(subject, str) or callable(subject)


def as_function(subject: Subject) -> Any:
    """What `bind` takes."""
    if isinstance(subject, Labelled):
        return Labelled(subject.label, as_function(subject.argument))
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
