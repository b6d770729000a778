"""The code that an argument names, made ready to call. Nothing here happens without `run`."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from actcli.data import Kernel
from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import Format
from actcli.frontends.written import Written
from actcli.running import c_sources, imported
from actcli.running.calling import python_kernel
from actcli.running.compiled import compiled_kernel
from actcli.running.compiler import Source
from actcli.running.libraries import library
from actcli.wording import option


class Loaded(NamedTuple):
    label: str
    code: Callable[..., Any] | Source
    settings: Mapping[str, str] = {}  # that it took
    sources: Sequence[str] = ()  # the file that it came from

    def kernel(self, dtype: Format, is_named: bool = True) -> Kernel:
        if not isinstance(self.code, Source):
            return python_kernel(self.label, self.code, dtype, is_named)
        if dtype.digits > 24:
            raise Error(
                f"compiled code is called on floats, which cannot hold {dtype.name}.",
                "Call it yourself, and give its x and y in a file.",
            )
        try:
            return compiled_kernel(self.label, self.code)
        except Error as error:
            raise error.within(self.label) from None


def load(written: Written, call: str | None, sweep: Mapping[str, Sequence[str]]) -> list[Loaded]:
    """One for each combination of the values in `sweep` that the code takes.

    Args:
        written: FILE, FILE:NAME or pasted code, in C, C++ or Python; or a shared library's FILE:NAME.
        call: a statement of C that fills y from x, in place of calling NAME on each value.
        sweep: the values of parameters, as text.
    """
    shared = library(written.text)
    path = shared.path if shared else written.path
    try:
        if shared or written.language == "C":
            name, source = _c_source(written, call)
            found = [Loaded(written.label or name, source)]
        elif call is not None:
            raise Error(f"{option('call')} is a statement of C, and this is Python.", "Remove it.")
        else:
            found = _python(written, sweep)
    except Error as error:
        raise error.within(written.text if shared else written.place) from error.__cause__
    return [code._replace(sources=[path] if path else []) for code in found]


def _c_source(written: Written, call: str | None) -> tuple[str, Source]:
    """With its default label."""
    if shared := library(written.text):
        if call is not None or not shared.name:
            raise Error(
                "a library's function must be a float NAME(float), named as FILE:NAME.",
                f"For any other, name its header, give {option('call')}, and put the library in LDFLAGS.",
            )
        return shared.name, c_sources.of_library(shared.path, shared.name)
    name = None if call is not None else written.definition_name()
    statement = c_sources.elementwise(name) if name else call
    if not written.path:
        source = c_sources.of_text(written.text, statement)
    elif statement:
        source = c_sources.of_file(written.path, statement)
    else:
        raise Error("it is not clear what to call.", f"Write FILE:NAME, or give {option('call')}.")
    return name or _one_line(call or written.text), source._replace(function=name or "")


def _python(written: Written, sweep: Mapping[str, Sequence[str]]) -> list[Loaded]:
    name = written.definition_name()
    if not written.path:
        definition = imported.from_text(written.text, name, sweep)
    elif name:
        definition = imported.from_file(written.path, name)
    else:
        raise Error("it defines no function.", "Write FILE:NAME.")
    label = written.label or name or _one_line(written.text)
    used = {key: values for key, values in sweep.items() if key in imported.parameters(definition)}
    loaded = []
    for values in itertools.product(*used.values()):
        chosen = dict(zip(used, values))
        varied = ",".join(f"{key}={value}" for key, value in chosen.items() if len(used[key]) > 1)
        code = imported.with_settings(definition, {key: _number(key, text) for key, text in chosen.items()})
        loaded.append(Loaded(f"{label}[{varied}]" if varied else label, code, chosen))
    return loaded


def _number(name: str, text: str) -> float:
    """A whole number stays an int, since it may be a size."""
    try:
        return (
            int(text) if re.fullmatch(r"[-+]?\d+", text) else float(Fraction(text) if "/" in text else text)
        )
    except (ValueError, ArithmeticError):
        raise Error(
            f"the parameter {name} cannot be {excerpt(text)}.", "Give it a number, such as 0.5 or 1/3."
        ) from None


def _one_line(text: str) -> str:
    return " ".join(text.split())
