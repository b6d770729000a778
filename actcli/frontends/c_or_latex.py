"""Tell C and LaTeX from Python and a plain formula, without loading their parsers."""

import re

_C_SYNTAX = (
    r"\?[^?]*:|&&|\|\||\w::\w|/\*",
    r"^[ \t]*#(?:define|include|pragma|ifn?def)\b",
    r"(?<![\w.])(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[-+]?\d+)?[fF]\b|\b0[xX][\da-fA-F.]+[pP]",
    r"\b(?:float|double|half|int|auto|void|scalar_t|T)[ \t]+(?!if\b|and\b|or\b|else\b)\w+\s*[=;({,)]",
    r"\((?:float|double|int)\)[ \t]*[\w(]|\bstatic_cast\s*<",
    r"\breturn\b[^\n;]{0,1000};|;\s*\}",
)
_C_NAMES = (
    r"\bM_(?:PI|PI_[24]|E|SQRT2|SQRT1_2|LN2|LN10|LOG2E|LOG10E|[12]_PI|2_SQRTPI)\b",
    r"(?<![\w.])(?:__f\w{1,9}_rn|(?:__)?(?:exp(?:2|10|m1)?|log(?:2|10|1p)?|r?sqrt|cbrt|pow|fabs|erfc?|normcdf"
    r"|hypot|a?(?:sin|cos|tan)h?|floor|ceil|round|trunc|rint|saturate|fdivide|fm(?:a|ax|in|od)|copysign)f"
    r"|fma)\s*\(",
)
_LATEX_SIGNS = (
    r"\\[A-Za-z,;!:(\[{|]|\A\s*\$|[\^_][ ]?\{|\d\{,\}\d|:math:|<math>",
    r"(?:\A|[-+*/(=])[ ]?\||\|[ ]?(?:\Z|[*/)^])",  # a bar that lacks an operand
    r"(?<![\w.])x(?:tanh|sigmoid)\(",
)


def is_c(text: str) -> bool:
    """Whether the text holds something that only C has. A ** speaks against a mere name from C."""
    code = re.sub(r"#(?!define|include|pragma|ifn?def).*", "", text)
    signs = _C_SYNTAX if "**" in code else _C_SYNTAX + _C_NAMES
    return bool(re.search("|".join(signs), code, re.MULTILINE))


def uncommented(text: str) -> str:
    """Text that is all one comment, without the mark that starts each line."""
    lines = [line.strip() for line in text.strip().splitlines()]
    mark = re.match(r"(#'?|//[/!]?|\*|--|>)(?= )", lines[0]) if lines else None
    if mark and all(line.startswith(mark[0]) for line in lines):
        return "\n".join(line.removeprefix(mark[0]) for line in lines)
    return text


def is_latex(text: str) -> bool:
    """Source code is not, though its comments and strings may quote some."""
    text = uncommented(text)
    is_code = re.search(r"\b(?:return|def|import)\b|(?<!\\)\blambda\s|#|//|/\*", text)
    return not is_code and bool(re.search("|".join(_LATEX_SIGNS), text))
