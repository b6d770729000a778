"""A function as it was given: its label, its file if it has one, and the front end that reads it."""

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
_STATEMENT = r"[\n;]|^(def|class|if)\s.*:|^x\s*[-+*/]+$|^\w+\[.*[<>].*\]\W*$"


class Written(NamedTuple):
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
        return "formula" if language == "Python" and _has_no_python(self.text) else language

    def read(self, given: Collection[str]) -> Reading:
        """`given` names the parameters that will have values."""
        text, name, path = self._located()
        language = self.language if path else _language(text)
        if language == "C":
            from actcli.frontends import c

            reading = c.read(text, name, path)
        elif language == "LaTeX":
            from actcli.frontends import latex

            reading = latex.read(text, name, given)
        else:
            reading = read_source(Source(text, is_code=bool(path)), name, given)
        return reading._replace(sources=(path, *reading.sources)) if path else reading

    def _located(self) -> tuple[str, str | None, str]:
        """The code, the NAME that picks a definition in it, and the path of its file or ""."""
        if file := source_file(self.text):
            return source_text(file["path"]), file["name"], file["path"]
        return self.text, None, ""


def _has_no_python(text: str) -> bool:
    """Whether it is in the formula language alone, with no definition and no prefix such as `np.`."""
    return not (is_code(text) or re.search(r"(?:\b[^\W\d]\w*|[)\]])\.[^\W\d]", text))


def source_file(text: str) -> re.Match[str] | None:
    """The parts of FILE or FILE:NAME."""
    found = re.fullmatch(_FILE, text) if "." in text and len(text) < caps.FORMULA_LENGTH else None
    is_formula = found and re.search(r"[(*=]|^self\.\w+$", text) and not os.path.isfile(found["path"])
    return None if is_formula else found


def _language(text: str) -> str:
    if len(text) > caps.SOURCE_LENGTH or named_row(text):
        return "Python"
    if re.search(_PYTHON, text) and (re.search(r"(?m)^[ \t]*def ", text) or not re.search(r";\s*\}", text)):
        return "Python"
    return "LaTeX" if is_latex(text) else "C" if is_c(text) else "Python"


def labelled(argument: str) -> Written:
    """Of LABEL=FUNCTION, or of a function alone."""
    if argument.isidentifier():
        return Written(argument)
    text, depth = _unwrapped(argument).strip("\r\n").rstrip(), 0
    for sign in re.finditer(r"[()]|(?<![=<>!])=(?!=)", text):
        depth += {"(": 1, ")": -1, "=": 0}[sign[0]]
        if sign[0] == "=" and depth == 0:
            label, rest = text[: sign.start()], text[sign.end() :]
            if _is_label(label, rest) and not os.path.isfile(getattr(source_file(text), "string", "")):
                return Written(rest.strip("\r\n") if "\n" in rest else rest.strip(), label.strip())
            break
    return Written(text if "\n" in text else text.strip())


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
    if name and "\n" not in name and is_function_name(rest.strip()):
        return True
    if not name or re.search(_STATEMENT, name):
        return False
    if _is_formula(rest) and not re.match(r"(float|double|const|auto|static)\s.* $", label):
        return True
    if re.match(r"(lambda|return|def|class|if|float|double|const|auto|static)\s+[\w*(]", name):
        return False
    language = _language(f"{label}={rest}")
    if language == "LaTeX":
        has_no_latex = re.search("[A-Za-z]", rest) and not re.search(r"[\\${}]", rest)
        is_left_side = re.search(r"\)(\\?\s|:|&)*$", name)
        return bool(has_no_latex and not is_left_side) or not re.search(r"[\\$({^]", name)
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
