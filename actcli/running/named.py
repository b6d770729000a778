"""The code that an argument names, made ready to call. Nothing here happens without `run`."""

import ctypes.util
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from actcli.data import Kernel
from actcli.errors import Error
from actcli.formula.floats.evaluate import value_at
from actcli.formula.floats.formats import Format
from actcli.formula.tree import expand
from actcli.frontends.parser import read_settings
from actcli.frontends.written import Written, source_file
from actcli.running import c_sources, imported
from actcli.running.c_functions import CFunction
from actcli.running.calling import is_layer, python_kernel
from actcli.running.compiled import compiled_kernel
from actcli.running.compiler import Source
from actcli.running.libraries import Library, library
from actcli.running.python_functions import PythonFunction, no_value, with_settings
from actcli.wording import option

Sweep = Mapping[str, Sequence[str]]  # the values of each parameter, as text


class Loaded(NamedTuple):
    """Code of one input."""

    label: str
    code: Callable[..., Any] | Source
    settings: Mapping[str, str] = {}  # that it took
    sources: Sequence[str] = ()  # the file that it came from

    @property
    def is_layer(self) -> bool:
        return is_layer(self.code)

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


class Found(NamedTuple):
    """A function with its settings. Which of its other arguments get the inputs is still open."""

    label: str
    function: CFunction | PythonFunction
    source: Source | None = None  # that defines a function of C
    settings: Mapping[str, str] = {}
    sources: Sequence[str] = ()

    def of_inputs(self, inputs: Sequence[str], width: int = 1) -> Loaded:
        if isinstance(self.function, PythonFunction):
            return Loaded(self.label, self.function.of_inputs(inputs), self.settings, self.sources)
        assert self.source
        source = self.source._replace(statement=self.function.statement(inputs, width))
        return Loaded(self.label, source, self.settings, self.sources)

    def of_x(self) -> Loaded:
        """The input is the argument x, or else the first that has no value."""
        unset = self.function.unset()
        if not unset:
            raise Error(
                "it has no argument left for the input.", f"Give {option('set')} for the others only."
            )
        variable = "x" if "x" in unset else unset[0]
        loaded = self.of_inputs([variable])
        if others := [name for name in unset if name != variable]:
            raise no_value(others[0])
        return loaded


def load(written: Written, call: str | None, sweep: Sweep) -> list[Loaded]:
    """One for each combination of the values in `sweep` that the code takes.

    Args:
        written: FILE, FILE:NAME or pasted code, in C, C++ or Python; or a shared library's FILE:NAME.
        call: a statement of C that fills y from x, in place of calling NAME on each value.
        sweep: the values of parameters.
    """
    try:
        if call is not None:
            return [_with_call(written, call)]
        return [found.of_x() for found in find(written, sweep)]
    except Error as error:
        raise error.within(place(written)) from error.__cause__


def place(written: Written) -> str:
    """For the start of a message."""
    return written.text if library(written.text) else written.place


def find(written: Written, sweep: Sweep) -> list[Found]:
    """As `load`, for a function that may have several inputs."""
    if shared := library(written.text):
        return [_in_library(shared, written.label)]
    source, name, bind = _in_c(written, sweep) if written.language == "C" else _in_python(written, sweep)
    label = written.label or name or _one_line(written.text)
    paths = [written.path] if written.path else []
    return [
        Found(label + suffix, function, source, settings, paths)
        for suffix, function, settings in _swept(bind, sweep)
    ]


# From the settings that are offered to the function, and the names of those that it took.
_Bind = Callable[[Mapping[str, float]], tuple[CFunction | PythonFunction, set[str]]]


def _swept(bind: _Bind, sweep: Sweep) -> Iterator[tuple[str, CFunction | PythonFunction, dict[str, str]]]:
    """The function with each combination of the settings that it takes, after a suffix for its label."""
    function, taken = bind({key: _number(key, texts[0]) for key, texts in sweep.items()})
    used = {key: texts for key, texts in sweep.items() if key in taken}
    for count, texts in enumerate(itertools.product(*used.values())):
        chosen = dict(zip(used, texts))
        if count:
            function, _ = bind({key: _number(key, text) for key, text in chosen.items()})
        varied = ",".join(f"{key}={text}" for key, text in chosen.items() if len(used[key]) > 1)
        yield f"[{varied}]" if varied else "", function, chosen


def _in_c(written: Written, sweep: Sweep) -> tuple[Source, str | None, _Bind]:
    name = _c_name(written)
    if written.path:
        source, text = c_sources.of_file(written.path), Path(written.path).read_text(errors="replace")
        if not name:
            raise Error("it is not clear what to call.", f"Write FILE:NAME, or give {option('call')}.")
    else:
        text = written.text if name else c_sources.as_definition(written.text, _free_names(written, sweep))
        source = c_sources.of_text(text)
    function = CFunction.in_text(name or c_sources.PASTED, text)

    def bind(offered: Mapping[str, float]) -> tuple[CFunction, set[str]]:
        settings = {item.name: offered[item.name] for item in function.arguments if item.name in offered}
        return function._replace(settings=settings), set(settings)

    return source, name, bind


def _c_name(written: Written) -> str | None:
    """With its namespace. A name that the reader cannot find may still come from a macro or a header.

    But not from the C library, which would be measured in place of the user's code.
    """
    try:
        return written.definition_name()
    except Error:
        if (file := source_file(written.text)) and file["name"] and not _is_standard(file["name"]):
            return file["name"]
        raise


def _is_standard(name: str) -> bool:
    return name.startswith("std::") or hasattr(ctypes.CDLL(ctypes.util.find_library("m")), name)


def _free_names(written: Written, sweep: Sweep) -> list[str]:
    """Those that a fragment of C may take as arguments."""
    with suppress(Error):
        reading = written.read(sweep)
        return [reading.variable, "x", "y", *sweep, *reading.parameters]
    return ["x", "y", *sweep]


def _in_python(written: Written, sweep: Sweep) -> tuple[None, str | None, _Bind]:
    name = written.definition_name()
    if not written.path:
        definition = imported.from_text(written.text, name, sweep)
    elif name:
        definition = imported.from_file(written.path, name)
    else:
        raise Error("it defines no function.", "Write FILE:NAME.")
    return None, name, partial(with_settings, definition)


def _in_library(shared: Library, label: str | None) -> Found:
    if not shared.name:
        raise _library_needs_name()
    source = c_sources.of_library(shared.path, shared.name)
    return Found(label or shared.name, CFunction(c_sources.IN_LIBRARY), source, {}, [shared.path])


def _library_needs_name() -> Error:
    return Error(
        "a library's function must be a float NAME(float), named as FILE:NAME.",
        f"For any other, name its header, give {option('call')}, and put the library in LDFLAGS.",
    )


def _with_call(written: Written, call: str) -> Loaded:
    if library(written.text):
        raise _library_needs_name()
    if written.language != "C":
        raise Error(f"{option('call')} is a statement of C, and this is Python.", "Remove it.")
    source = c_sources.of_file(written.path) if written.path else c_sources.of_text(written.text)
    paths = [written.path] if written.path else []
    return Loaded(written.label or _one_line(call), source._replace(statement=call), {}, paths)


def _number(name: str, text: str) -> float:
    """A whole number stays an int, since it may be a size."""
    if re.fullmatch(r"[-+]?\d+", text):
        return int(text)
    with suppress(ValueError):
        return float(text)
    return float(value_at(expand(read_settings({name: text}, exact=False)[name]), 0.0))


def _one_line(text: str) -> str:
    return " ".join(text.split())
