"""Sort what a question was asked about into functions, files and data."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from actcli.api.function import Function
from actcli.errors import Error, excerpt
from actcli.frontends.c_or_latex import is_latex
from actcli.frontends.callables import from_callable
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.names import is_function_name
from actcli.frontends.functions import Labelled
from actcli.frontends.written import labelled
from actcli.running.libraries import library
from actcli.wording import option

Subject = Any  # a function's text, a Function, a callable, a path, an array, or a mapping of arrays

# Compiled on first use, since a catalogue name needs none of them.
_EXTENSION = r"[^()*]*\.(?!pi$|e$|inf$|e[-+]?\d)[A-Za-z]\w*"
_KNOWN_EXTENSION = r"(?i)\.(ya?ml|jsonl?|md|[ct]sv|txt|gz|parquet|np[yz]|pth?|safetensors)$"
_CODE = r"\n|^\s*(return|lambda) |^self\.|^(nn|keras|tf|torch|jax)\.(\w+\.)*[A-Z]\w+$"
_NUMBERS = r"\[?(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?(?:,\s*|\s+|\]?$))+"
_FOLDERS = r"(\.{0,2}|~)[/\\].*|[A-Za-z]:[/\\].*|[\w.-]+([/\\][\w.-]*)+"


class Subjects(NamedTuple):
    functions: Sequence[Subject] = ()  # text, Functions and callables
    paths: Sequence[str] = ()
    data: Sequence[object] = ()
    notes: Sequence[str] = ()


def sort_subjects(subjects: Sequence[Subject]) -> Subjects:
    """Text is a catalogue name, else a file, else a function as it is written."""
    functions, paths, data, notes = [], [], [], []
    for subject in chain.from_iterable(map(_listed, subjects)):
        if callable(subject) or isinstance(subject, Labelled):
            functions.append(subject)
        elif not isinstance(subject, os.PathLike | str):
            data.append(subject)
        elif _is_data_file(subject):
            paths.append(os.fspath(subject))
            notes += _note_on_namesake(subject)
        else:
            functions.append(os.fspath(subject))
    return Subjects(functions, paths, data, notes)


def refuse_loose_numbers(functions: Sequence[Subject], are_constants: bool) -> None:
    """For a question with no inputs, where `softmax 2 1 0.1` would be softmax and three constant functions.

    If they `are_constants`, they are refused only beside a vector function.
    """
    texts = [function for function in functions if isinstance(function, str)]
    numbers = [text for text in texts if re.fullmatch(_NUMBERS, text)] if len(functions) > 1 else []
    if not numbers or len(numbers) == len(functions):
        return
    rows = (catalogue.lookup(text.partition("(")[0]) for text in texts)
    if not are_constants or any(row and row.vector for row in rows):
        values = re.findall(r"[^\s,\[\]]+", " ".join(numbers))
        raise Error(
            f"{excerpt(numbers[0])} stands alone, so it would be a constant function.",
            f"For inputs, write {option('x', *values[:10])}. For a constant, give it a label, as in c=1.",
        )


def _is_data_file(subject: str | os.PathLike) -> bool:
    return not _names_code(os.fspath(subject)) and (not isinstance(subject, str) or _is_file(subject))


def _note_on_namesake(path: str | os.PathLike) -> list[str]:
    if isinstance(path, str) and _could_be_function(path):
        return [f"{excerpt(path)} was taken as the file of that name. For the function, put it in brackets."]
    return []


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
    return bool(re.search(_KNOWN_EXTENSION, argument)) or _looks_like_path(argument)


def _looks_like_path(argument: str) -> bool:
    """data/run.dat does, and x/2 does not."""
    if "=" in argument:
        return False
    is_quotient = re.search(r"(?<!\w)\d*x(?!\w)|^[\d./]+$", argument)
    return bool(re.fullmatch(_EXTENSION, argument) or (re.fullmatch(_FOLDERS, argument) and not is_quotient))
