"""From the text of a formula or of Python code to its syntax tree, which is only ever read."""

import ast
import keyword
import re
from fractions import Fraction

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.frontends.formula.limits import check_length, too_deep, too_long_a_chain

SIGNS: dict[type, str] = {  # the operators that the builder has
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">",
    ast.And: "and", ast.Or: "or", ast.BitAnd: "&", ast.BitOr: "|",
}  # fmt: skip
_TYPOGRAPHY = str.maketrans({"−": "-", "×": "*", "·": "*", "π": "pi", "\xa0": " ", "\f": " "})
_TOKEN = r"""(?six)(?P<string>(?P<quote>'''|\"\"\")(?:\\.|[^\\])*?(?:(?P=quote)|\\?\Z)
        |'(?:\\.|[^\\'\n])*+'?|"(?:\\.|[^\\"\n])*+"?)
    |(?P<comment>\#[^\n]*)
    |[^\W\d]\w*|0[xob][\da-f]\w*
    |(?P<number>(?:\d[\d_]*+\.?[\d_]*+|\.\d[\d_]*+)(?:e[-+]?\d++)?+)(?=(?P<factor>[^\W\d]\w*)?)"""
_MOST_TOKENS = 2 * caps.FORMULA_STEPS  # which Python parses in a fraction of a second
_CODE = re.compile(r"^[ \t]*(?:def|class|import|from)\s|\b(?:lambda|return)\b", re.MULTILINE)


def is_code(text: str) -> bool:
    """Whether it has a def, class, lambda, return or import."""
    return bool(_CODE.search(text))


class Source:
    """Python if it has a def, class, lambda, return or import. Else a formula, in which ^ is a power."""

    def __init__(self, text: str, is_code: bool = False) -> None:
        check_length(text, caps.SOURCE_LENGTH)
        if len(text) > caps.FORMULA_STEPS and len(re.findall(r"\w+|[^\w\s]", text)) > _MOST_TOKENS:
            raise Error(f"it has more than {_MOST_TOKENS:,} words and signs.", "Copy the function out of it.")
        text = text.replace("\r\n", "\n").replace("\r", "\n").translate(_TYPOGRAPHY)
        if re.search(r"""[#'"]|[\d.][^\W\d]""", text):  # else the pattern need not be compiled
            text = re.sub(_TOKEN, _plain_token, text)
        self.is_code = is_code or bool(_CODE.search(text))
        self.framework = _framework(text)
        self.has_carets = not self.is_code and "^" in text  # which are read as **
        if self.is_code:
            self.body = self._statements(text)
            return
        check_length(text.strip(), caps.FORMULA_LENGTH)
        text = text.replace("^", "**")
        try:  # a formula may go on over several lines
            self.body = self._statements(text if _has_assignment(text) else text.replace("\n", " "))
        except Error:
            if "\n" not in text.strip():
                raise
            self.body = self._statements(text)

    def piece(self, part: ast.expr | ast.stmt) -> str:
        """The text of a part, as far as its first line goes."""
        end = part.end_col_offset if part.end_lineno == part.lineno else None
        return self._lines[part.lineno - 1][part.col_offset : end].decode(errors="replace")

    def placed(self, error: Error, line: int) -> Error:
        if not self._is_tall or error.cause.startswith("line "):
            return error
        return type(error)(f"line {line}: {error.cause.marked}", error.mend)

    def number(self, part: ast.expr) -> Fraction:
        text = self.piece(part)
        try:
            value = decimal(text)
            float(value)
        except (ValueError, OverflowError):
            raise Error(f"cannot use {excerpt(text)}.", "Write a decimal number below 1.8e308.") from None
        return value

    def _statements(self, text: str) -> list[ast.stmt]:
        text = _dedented(text)
        self._lines = text.encode(errors="replace").split(b"\n")
        self._is_tall = "\n" in text.strip()
        try:
            return ast.parse(text).body
        except SyntaxError as error:
            raise self._misspelt(error) from None
        except RecursionError:
            raise too_long_a_chain() from None
        except MemoryError:
            raise too_deep() from None
        except ValueError:
            raise Error("it holds a character that is not text.", "Type it again.") from None

    def _misspelt(self, error: SyntaxError) -> Error:
        if "too many" in error.msg:
            return too_deep()
        rest = (error.text or "")[error.offset - 1 :].strip() if error.offset else ""
        place = f"at {excerpt(rest, 20)}" if rest else "at its end"
        if re.search(r"never closed|unmatched|does not match", error.msg):
            found = Error(f"a bracket {place} has no partner.", "Add or remove one.")
        elif self.is_code:
            found = Error(f"it is not Python {place}: {error.msg}.", "Correct it.")
        else:
            found = Error(
                f"cannot read it {place}.", "Write a Python expression in x, such as 2*x + tanh(x)."
            )
        return self.placed(found, error.lineno or 1)


def _framework(text: str) -> str:
    """The one whose methods and `nn` the text has, where it is not PyTorch."""
    words = set(re.findall(r"\w+", text))
    if "torch" not in words and words & {"jax", "jnp", "flax"}:
        return "jax"
    return "mlx" if "torch" not in words and words & {"mx", "mlx"} else ""


def _has_assignment(text: str) -> bool:
    return bool(re.match(r"\s*\w+\s*[-+*/]?=(?!=)", text))


def _plain_token(token: re.Match[str]) -> str:
    """Reads 3x as 3*x, and takes out what makes Python's parser warn: odd escapes, and 1if."""
    if token["comment"]:
        return ""
    if token["string"]:
        return re.sub(r"\\.", lambda escape: escape[0] if escape[0][1] in "nt" else "  ", token[0])
    if not (factor := token["factor"]) or factor in ("j", "J"):
        return token[0]
    if keyword.iskeyword(factor):
        return token[0] + " "
    if re.search(r"(?:[/^%]|\*\*)[-+\s]*$", token.string[max(token.start() - 20, 0) : token.start()]):
        term = token[0] + factor
        raise Error(
            f"{excerpt(term)} can be read in two ways there.", f"Write ({term}) or {token[0]}*{factor}."
        )
    return token[0] + "*"


def _dedented(text: str) -> str:
    """Code is often pasted from inside a class, and a selection may start at the first line's first word."""
    lines = text.split("\n")
    filled = [line for line in lines if line.strip()]
    margins = [line[: len(line) - len(line.lstrip())] for line in filled[:2]] or [""]
    is_cut = len(margins) > 1 and not margins[0] and not re.search(r"[:,(\[{\\]\s*$", filled[0])
    margin = margins[1] if is_cut and filled[0].count("(") == filled[0].count(")") else margins[0]
    return "\n".join(line.removeprefix(margin) for line in lines)


def decimal(text: str) -> Fraction:
    """The exact value of a typed number. Raises ValueError if it is none, or is out of bounds."""
    text = text.replace("−", "-")
    exponent = text.lower().partition("e")[2]
    if "/" in text or (exponent and abs(int(exponent)) > caps.CONSTANT_DIGITS):
        raise ValueError(text)
    return Fraction(text)
