"""Read a C, C++ or CUDA function, or a bare expression. Nothing is compiled or run.

The text is preprocessed and parsed, its definitions are listed, and the chosen function is followed
along every branch, with its calls written out, to one expression whose steps have C's types.
The reader is one object, in three layers: Expressions, Statements upon it, and Calls upon that.
"""

from actcli.errors import Error, excerpt
from actcli.frontends.c import choice, fragments, library
from actcli.frontends.c.calls import Calls
from actcli.frontends.c.definitions import Definition, Definitions
from actcli.frontends.c.dialect import Dialect
from actcli.frontends.c.preprocess import Macro, Preprocessor, Token, at_line
from actcli.frontends.c.syntax import Syntax
from actcli.frontends.formula.form import Lowered

_PREDEFINED = {"FLT_MAX", "FLT_MIN", "FLT_EPSILON", *(name for name in library.NUMBERS if name[:2] == "M_")}


def read(text: str, name: str | None = None, suffix: str = "") -> Lowered:
    """`name` chooses among the functions, and `suffix` is the file's."""
    preprocessor = Preprocessor(_holds, _PREDEFINED)
    if suffix not in ("", ".c", ".h", ".cl"):
        preprocessor.macros["__cplusplus"] = Macro(None, [Token("202002", 1)])
    tokens = preprocessor.run(text)
    dialect = Dialect(text, " ".join(each.text for each in tokens), suffix.lower())
    macros = [key for key, macro in preprocessor.macros.items() if macro.parameters]
    name = macros[0] if len(macros) == 1 and not (tokens or name) else name
    calls, notes = _reader(tokens, dialect), list[str]()
    if name and name in macros:
        calls = _reader(tokens + fragments.from_macro(name, preprocessor), dialect)
        function = _fragment(calls)
    elif name or calls.definitions.functions:
        function = choice.choose(calls, name, notes)
        name = name or choice.label(function)
    else:
        calls = _reader(fragments.from_statements(tokens), dialect)
        function = _fragment(calls)
    value, variable = calls.whole(function)
    notes += [*dialect.notes, *_assumed(preprocessor, calls)]
    parameters = calls.parameters.defaults
    return Lowered(
        value.expr, "" if variable in parameters else variable, parameters, name or None, tuple(notes)
    )


def _reader(tokens: list[Token], dialect: Dialect) -> Calls:
    ending = [Token(";", each.line) for each in tokens[-1:]]  # which a pasted class or lambda may lack
    return Calls(Definitions(Syntax(tokens + ending)), dialect)


def _fragment(calls: Calls) -> Definition:
    for each in calls.definitions.functions:
        if each.path == (fragments.NAME,):
            return each
    calls.syntax.check(calls.syntax.root)
    raise Error("cannot read it as C.", "Give a whole function or expression.")


def _holds(test: list[Token]) -> bool:
    """The condition of an #if, which has only numbers left in it."""
    if not test:
        raise Error("an #if has no condition.", "Give it one.")
    calls = _reader(fragments.from_expression(test, ["x"]), Dialect("", "", ".c"))
    known = calls.whole(_fragment(calls))[0].known
    if known is None:
        raise at_line(test[0].line, "the condition of an #if is no integer.", "Correct it.")
    return bool(known)


def _assumed(preprocessor: Preprocessor, calls: Calls) -> list[str]:
    """A note on each #if that had a say in what was read, or in a macro."""
    spans = [calls.syntax.lines(each.part) for each in set(calls.read)]
    spans += [range(line, line + 1) for line in preprocessor.defining_lines]
    names = [
        name
        for names, lines in preprocessor.assumptions
        if names and any(span.start < lines.stop and lines.start < span.stop for span in spans)
        for name in names
    ]
    listed = excerpt(", ".join(dict.fromkeys(names)), 100)
    return [f"#if took {listed} to be undefined. To change that, add a #define."] if names else []
