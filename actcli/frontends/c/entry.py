"""From the text of a C file, function or expression to its reading."""

import os
from collections.abc import Collection, Iterable

from actcli.errors import Error, excerpt
from actcli.frontends.c import choice, fragments, library
from actcli.frontends.c.calls import Calls
from actcli.frontends.c.definitions import Definition, Definitions
from actcli.frontends.c.dialect import Dialect
from actcli.frontends.c.preprocess import Preprocessor
from actcli.frontends.c.syntax import Syntax
from actcli.frontends.c.tokens import Token, at_line
from actcli.frontends.formula.limits import too_deep
from actcli.frontends.formula.reading import Reading
from actcli.frontends.origin import Origin

_PREDEFINED = {"INFINITY", "NAN", "FLT_MAX", "FLT_MIN", "FLT_EPSILON"} | {
    name for name in library.NUMBERS if name.startswith("M_")
}


def read(text: str, name: str | None = None, path: str = "", given: Collection[str] = ()) -> Reading:
    """The chosen function as one tree, whose steps have C's types.

    >>> from actcli.formula.text import to_text
    >>> to_text(read("float f(float v) { return v > 0 ? v : expm1f(v); }").body)
    'x if x > 0 else expm1(x)'

    Args:
        name: chooses among the functions and macros.
        path: of the text's file. Its suffix tells the language, and its folder holds the headers.
        given: the parameters that will have values.
    """
    unit = _Unit(text, path)
    definitions, function, name = unit.chosen(name, given)
    dialect = Dialect(unit.suffix, unit.tokens, unit.preprocessor.headers.named)
    calls = Calls(definitions, dialect)
    try:
        value, variable = calls.whole(function)
    except RecursionError:
        raise too_deep() from None
    spans = [definitions.syntax.lines(definition.part) for definition in calls.read]
    unit.check_headers(spans)
    return Reading(
        value.tree,
        variable,
        calls.parameters.defaults,
        name or None,
        notes=(*unit.notes, *dialect.notes, *unit.assumptions(spans)),
        origin=Origin(dialect.library_calls(value.tree, *filter(None, calls.parameters.defaults.values()))),
        sources=tuple(unit.preprocessor.headers.paths),
    )


def definition_name(text: str, name: str | None = None, path: str = "") -> str | None:
    """The full name of the function that `read` would pick, whatever its body. None for a fragment."""
    _, function, label = _Unit(text, path).chosen(name)
    return label if function.path == (fragments.NAME,) else "::".join(function.path) or None


class _Unit:
    """A text after preprocessing."""

    def __init__(self, text: str, path: str) -> None:
        self.suffix = os.path.splitext(path)[1].lower()
        self.notes: list[str] = []
        self.preprocessor = Preprocessor(_holds, _PREDEFINED)
        if self.suffix == ".c":
            self.preprocessor.run("#define __STDC_VERSION__ 201710")
        elif self.suffix not in ("", ".h", ".cl"):
            self.preprocessor.run("#define __cplusplus 202002")
        self.tokens = self.preprocessor.run(text, path)

    def chosen(
        self, name: str | None, given: Collection[str] = ()
    ) -> tuple[Definitions, Definition, str | None]:
        """All definitions, the function that is meant, and its label. A fragment is made a function."""
        macros = self.preprocessor.macros
        callable_macros = [key for key, macro in macros.table.items() if macro.parameters]
        if len(callable_macros) == 1 and not (self.tokens or name):
            name = callable_macros[0]
        if name and name in callable_macros:
            return *_fragment(self.tokens + fragments.from_macro(name, macros)), name
        definitions = _definitions(self.tokens)
        if not (name or definitions.functions):
            return *_fragment(fragments.from_statements(self.tokens, given)), None
        function = choice.choose(definitions, name, self.preprocessor.headers.lines, self.notes)
        return definitions, function, name or choice.label(function)

    def check_headers(self, spans: list[range]) -> None:
        """Refuse code whose #if may rest on a header that was not found. `spans` are the lines read."""
        missing = self.preprocessor.headers.missing
        names = [name for name in self._assumed(spans) if not name.startswith("_")]  # _ is the compiler's
        if missing and names:
            raise Error(
                f"an #if tests {excerpt(names[0])}, and the header {excerpt(missing[0])} was not found.",
                "Put the header beside the file, or add a #define or #undef.",
            )

    def assumptions(self, spans: list[range]) -> list[str]:
        """A note on each #if that had a say in the lines that were read, or in a macro."""
        macro_lines = [range(line, line + 1) for line in self.preprocessor.defining_lines]
        names = self._assumed([*spans, *macro_lines])
        listed = excerpt(", ".join(names), 100)
        return [f"#if took {listed} to be undefined. To change that, add a #define."] if names else []

    def _assumed(self, spans: Iterable[range]) -> list[str]:
        found: list[str] = []
        for names, lines in self.preprocessor.assumptions:
            if names and any(span.start < lines.stop and lines.start < span.stop for span in spans):
                found += names
        return list(dict.fromkeys(found))


def _definitions(tokens: list[Token]) -> Definitions:
    ending = [Token(";", last.line) for last in tokens[-1:]]  # which a pasted class or lambda may lack
    return Definitions(Syntax(tokens + ending))


def _fragment(tokens: list[Token]) -> tuple[Definitions, Definition]:
    definitions = _definitions(tokens)
    for function in definitions.functions:
        if function.path == (fragments.NAME,):
            return definitions, function
    definitions.syntax.check(definitions.syntax.root)
    raise Error("cannot read it as C.", "Give a whole function or expression.")


def _holds(test: list[Token]) -> bool:
    """The condition of an #if, which has only numbers left in it."""
    if not test:
        raise Error("an #if has no condition.", "Give it one.")
    definitions, function = _fragment(fragments.from_expression(test, ["x"]))
    known = Calls(definitions, Dialect(".c")).whole(function)[0].known
    if known is None:
        raise at_line(test[0].line, "the condition of an #if is no integer.", "")
    return bool(known)
