"""A function as it was given in text: its label, its file if it has one, and the front end that reads it."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.frontends.c_or_latex import is_c, is_latex
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.limits import source_text
from actcli.frontends.formula.names import is_function_name
from actcli.frontends.formula.plain import is_plain
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source, is_code
from actcli.frontends.parser import read_source

# Patterns are compiled on first use, since a catalogue name needs none of them.
_FILE = (
    r"(?i)(?P<path>[^\n]*?(?P<suffix>\.(?:py|tex|c|h|cc|hh|[ch]pp|[ch]xx|cuh?|inl|metal|cl)))"
    r"(?::(?P<name>[^\W\d][\w.]*(?:::\w+)*))?"
)
_PYTHON = (
    r"(?m)^[ \t]*(?:def \w+ ?\(|class \w+ ?(?:\(|:[ \t]*$)|(?:from [\w.]+ )?import \w)"
    r"|(?<![\\\w])lambda [^\W\d][\w ,=.*/+-]{0,200}:"
)
_ATTRIBUTE = r"(?:\b[^\W\d]\w*|[)\]])\.[^\W\d]"  # np.exp or x.abs(), which a plain formula lacks
_STATEMENT = r"[\n;]|^(def|class|if)\s.*:|^x\s*[-+*/]+$|^\w+\[.*[<>].*\]\W*$"
_LABEL_WITH_MATH = r"(?s)([^$=\n]*(?:\$[^$\n]+\$[^$=\n]*)+)=(?!=)(.+)"


class Written(NamedTuple):
    """A formula, pasted code, FILE or FILE:NAME."""

    text: str
    label: str | None = None  # if one was given

    @property
    def path(self) -> str | None:
        return file["path"] if (file := source_file(self.text)) else None

    @property
    def place(self) -> str:
        """For the start of a message."""
        return self.text if self.path else f"formula {excerpt(' '.join(self.text.split()))}"

    @property
    def language(self) -> str:
        """One of "formula", "Python", "C" and "LaTeX". A file goes by its suffix."""
        if file := source_file(self.text):
            return {".py": "Python", ".tex": "LaTeX"}.get(file["suffix"].lower(), "C")
        language = _language(self.text)
        if language != "Python" or is_code(self.text):
            return language
        return "Python" if "." in self.text and re.search(_ATTRIBUTE, self.text) else "formula"

    def read(self, given: Collection[str]) -> Reading:
        """`given` names the parameters that will have values."""
        text, name, path = self._located()
        language = self.language
        if language == "C":
            from actcli.frontends import c

            reading = c.read(text, name, path, given)
        elif language == "LaTeX":
            from actcli.frontends import latex

            reading = latex.read(text, name, given)
        else:
            reading = read_source(Source(text, is_code=bool(path)), name, given)
        return reading._replace(sources=(path, *reading.sources)) if path else reading

    def definition_name(self) -> str | None:
        """The definition of C or Python that `read` would pick, even if its body cannot be read.

        None if the text is an expression or loose statements.
        """
        text, name, path = self._located()
        if self.language == "C":
            from actcli.frontends import c

            return c.definition_name(text, name, path)
        if self.language != "Python":
            return None
        from actcli.frontends import python

        return name or python.definition_name(Source(text, is_code=bool(path)))

    def can_run(self) -> bool:
        """Whether it is code that a compiler or Python could be given, with no doubt about what to call."""
        try:
            name = self.definition_name()
            is_defined = not name or re.split(r"\W", name)[0] in re.findall(r"\w+", self._located()[0])
        except Error:
            return False
        return self.language == "C" or (self.language == "Python" and is_defined)

    def _located(self) -> tuple[str, str | None, str]:
        """The code, the NAME that picks a definition in it, and the path of its file or ""."""
        if file := source_file(self.text):
            return source_text(file["path"]), file["name"], file["path"]
        return self.text, None, ""


def source_file(text: str) -> re.Match[str] | None:
    """The parts of FILE or FILE:NAME."""
    found = re.fullmatch(_FILE, text) if "." in text and len(text) < caps.FORMULA_LENGTH else None
    is_formula = found and re.search(r"[(*=]|^self\.\w+$", text) and not os.path.isfile(found["path"])
    return None if is_formula else found


def _language(text: str) -> str:
    """Here a plain formula counts as Python."""
    if len(text) > caps.SOURCE_LENGTH or named_row(text):
        return "Python"
    if re.search(_PYTHON, text) and (re.search(r"(?m)^[ \t]*def ", text) or not re.search(r";\s*\}", text)):
        return "Python"
    return "LaTeX" if is_latex(text) else "C" if is_c(text) else "Python"


def labelled(argument: str) -> Written:
    """Split LABEL=FUNCTION. An = that belongs to the function is left alone.

    >>> labelled("swish=x*sigmoid(x)")
    Written(text='x*sigmoid(x)', label='swish')
    >>> labelled("s = sigmoid(x); s*s").label is None
    True
    """
    if argument.isidentifier():
        return Written(argument)
    text = _unwrapped(argument).strip("\r\n").rstrip()
    if "$" in text and (found := re.match(_LABEL_WITH_MATH, text)) and not re.search(r"[\\${}]", found[2]):
        return Written(found[2].strip(), found[1].strip())
    label, rest = _around_equals(text)
    if rest is not None and _is_label(label, rest) and not (source_file(text) and os.path.isfile(text)):
        return Written(rest.strip("\r\n") if "\n" in rest else rest.strip(), label.strip())
    return Written(text if "\n" in text else text.strip())


def _around_equals(text: str) -> tuple[str, str | None]:
    """What stands before and after the first = that is outside brackets."""
    depth = 0
    for sign in re.finditer(r"[()]|(?<![=<>!])=(?!=)", text):
        depth += {"(": 1, ")": -1, "=": 0}[sign[0]]
        if sign[0] == "=" and depth == 0:
            return text[: sign.start()], text[sign.end() :]
    return text, None


def _unwrapped(text: str) -> str:
    """Without the fence of a Markdown page, or the prompts and output of an interpreter."""
    if fenced := re.fullmatch(r"```.*\n((?s:.*))```", text.strip()):
        text = fenced[1]
    if text.lstrip().startswith(">>> "):
        return "\n".join(re.findall(r"(?m)^[ \t]*(?:>>>|\.\.\.) (.*)", text))
    return text


def _is_label(label: str, rest: str) -> bool:
    """Not if it starts the code: a declaration, an equation's left side, or a first assignment."""
    name = label.strip()
    if not name or "\n" in name:
        return False
    if is_function_name(rest.strip()):
        return True
    if re.search(_STATEMENT, name):
        return False
    if _is_formula(rest) and not re.match(r"(float|double|const|auto|static)\s.* $", label):
        return True
    if re.match(r"(lambda|return|def|class|if|float|double|const|auto|static)\s+[\w*(]", name):
        return False
    language = _language(f"{label}={rest}")
    return _labels_latex(name, rest) if language == "LaTeX" else _labels_code(name, rest, language)


def _labels_latex(name: str, rest: str) -> bool:
    has_no_latex = re.search("[A-Za-z]", rest) and not re.search(r"[\\${}]", rest)
    is_left_side = re.search(r"\)(\\?\s|:|&)*$", name)
    return bool(has_no_latex and not is_left_side) or not re.search(r"[\\$({^]", name)


def _labels_code(name: str, rest: str, language: str) -> bool:
    """Before several statements, a name is a label unless they go on to use it."""
    if language == "C" and _language(rest) == "C" and not re.fullmatch(r"[\w.+-]*[\w.]", name):
        return False
    first, *later = re.split(r"[;\n]", rest.strip(), maxsplit=1)
    if not later or re.match(_PYTHON, first) or re.match(r"@|\w+\s*=(?!=)|\w+\s+\w+\s*\(", first):
        return True
    assigned = re.escape(re.split(r"[\s:,\[]", name)[0])
    return not (re.search(rf"(?<![\w.]){assigned}\b", later[0]) or re.search(_PYTHON, later[0]))


def _is_formula(text: str) -> bool:
    """Whether it is a plain formula in x, but for prefixes such as np."""
    if "\n" in text or ";" in text or len(text) > caps.FORMULA_LENGTH:
        return False
    try:
        return is_plain(Source(re.sub(r"\b[A-Za-z]\w*\.(?=[a-z])", "", text)), needs_x=True)
    except Error:
        return False


def named_row(text: str) -> catalogue.Row | None:
    """The row, if the text is just its name or a call of it on x."""
    call = re.fullmatch(r"(\w+)\s*\(\s*(?:x\s*,?)?\s*(?:temperature\s*=[^()]*)?\)", text)
    return catalogue.lookup(call[1] if call else text)


def completed(text: str) -> str:
    """A bare name is applied to x."""
    if row := catalogue.lookup(text):
        return f"{row.name}(x)"
    return f"{text}(x)" if is_function_name(text) and "." not in text else text
