"""A fit as a C file, a header or a Python module."""

import keyword
import os
import re
import shlex
import textwrap

from actcli.errors import Error
from actcli.render.text import encodable, printable
from actcli.results.fits import Code, Source

# The keywords of C and C++, what math.h declares, and what the files here use themselves.
_TAKEN = re.compile(
    r"(a?(sin|cos|tan)h?|atan2|exp(2|10|m1)?|log(2|10|1p|b)?|erfc?|[lt]?gamma|pow|sqrt|cbrt|hypot|f?abs|floor"
    r"|ceil|trunc|l*round|l*rint|fm(a|ax|in|od)|(fr|ld)exp|modf|nan|finite|is(nan|inf)|remainder|[jy][01n])[fl]?"
    r"|auto|bool|break|case|catch|char|class|const|continue|default|delete|do|double|else|enum|explicit|export"
    r"|extern|false|float|for|friend|goto|if|inline|int|long|namespace|new|operator|private|protected|public"
    r"|register|restrict|return|short|signed|sizeof|static|struct|switch|template|this|throw|true|try|typedef"
    r"|typename|union|unsigned|using|virtual|void|volatile|while|asm|linux|unix|main|index|exit|free|div"
    r"|narrow|np|special|ml_dtypes"
)

# A fused multiply-add rounds once where the measured kernel rounds twice.
_NO_FUSING = """\
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#endif"""
_NO_FUSING_IN_CLANG = ["#ifdef __clang__", "#pragma clang fp contract(off)", "#endif"]
_FUSING_AS_BEFORE = """\
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif"""

_C_NARROWING = {
    "float16": "static inline float {name}(float v) {{ return (_Float16)v; }}",
    "bfloat16": """\
#if defined(__GNUC__) && !defined(__CUDACC__)
static inline float {name}(float v) {{
    union {{ float value; unsigned bits; }} u = {{v}};
    u.bits = (u.bits + 0x7fff + (u.bits >> 16 & 1)) & 0xffff0000;
    return v != v ? v : u.value;
}}
#else
static inline float {name}(float v) {{ return (__nv_bfloat16)v; }}
#endif""",
}


def source_file(source: Source, path: str) -> str:
    """The text for a path that ends in .c, .h or .py. The function is named after the file."""
    file_name = os.path.basename(path)
    stem, extension = os.path.splitext(file_name)
    name = function_name(stem)
    command = shlex.join(["actcli", "fit", *source.command, "-o", file_name])
    lines = [f"{name}, written by", f"  {command}", "", *source.summary]
    comment = [encodable(printable(line)) for line in lines]
    if extension.lower() == ".py":
        return _python(name, source.code, comment)
    if source.code.dtype and source.code.dtype.startswith("float8"):
        raise Error(f"{path}: C has no {source.code.dtype}.", "Write a .py file, or choose another format.")
    return _c(name, source.code, comment, is_header=extension.lower() == ".h")


def function_name(stem: str) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")
    if not name[:1].isalpha():
        return f"fit_{name}".rstrip("_")
    return f"{name}_fit" if _TAKEN.fullmatch(name) or keyword.iskeyword(name) else name


def renaming_notes(path: str | None) -> list[str]:
    """For a file of code whose name could not be kept."""
    stem, extension = os.path.splitext(os.path.basename(path or ""))
    if extension.lower() not in (".c", ".h", ".py") or function_name(stem) == stem:
        return []
    return [f"In {path} the name is {function_name(stem)}, since '{stem}' is taken or is no name in code."]


def _c(name: str, code: Code, comment: list[str], is_header: bool) -> str:
    kind = "double" if code.dtype == "float64" else "float"
    head = f"{'static inline ' if is_header else ''}{kind} {name}({kind} x) {{"
    blocks = [
        "#include <math.h>" if code.calls else "",
        "/* The errors above are those without fused multiply-add, so it is turned off. */\n" + _NO_FUSING,
        _C_NARROWING.get(code.dtype or "", "").format(name=f"{name}_round"),
        "\n".join([head, *_NO_FUSING_IN_CLANG, *(f"    {line}" for line in _c_body(name, code)), "}"]),
        _FUSING_AS_BEFORE,
    ]
    if is_header:
        guard = f"{name.upper()}_H"
        blocks = [f"#ifndef {guard}\n#define {guard}", *blocks, "#endif"]
    # A space between * and / keeps the user's text from closing the comment, or opening another.
    safe = [re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", line) for line in comment]
    opening = "\n".join(["/*", *(f" * {line}".rstrip() for line in safe), " */"])
    return "\n\n".join(filter(None, [opening, *blocks])) + "\n"


def _c_body(name: str, code: Code) -> list[str]:
    body = code.c if code.keeps_nan else ["if (x != x) return x;", *code.c]
    if code.dtype in _C_NARROWING:
        return [line.replace("narrow(", f"{name}_round(") for line in ("x = narrow(x);", *body)]
    if not code.dtype:
        widening = "const double u = x; /* The errors above leave out the rounding of the result to float. */"
        return [widening, *(re.sub(r"\bx\b", "u", line) for line in body)]
    return body


def _python(name: str, code: Code, comment: list[str]) -> str:
    is_narrow = code.dtype not in (None, "float64", "float32")
    imports = ["import numpy as np"]
    if is_narrow and code.dtype != "float16":
        imports.insert(0, "import ml_dtypes")
    if {"erf", "erfc"} & set(code.calls):
        imports.append("from scipy import special")
    *steps, result = code.python
    if not code.keeps_nan:
        result = f"return np.where(x != x, x, {result.removeprefix('return ')})"
    array = f"np.asarray(x, dtype=np.{'float32' if is_narrow else code.dtype or 'float64'})"
    function = [
        f"def {name}(x):",
        f"    x = narrow({array})" if is_narrow else f"    x = {array}",
        '    with np.errstate(all="ignore"):  # a branch that is not taken may overflow',
        textwrap.indent("\n".join([*steps, result]), " " * 8),
    ]
    narrow_type = f"{'np' if code.dtype == 'float16' else 'ml_dtypes'}.{code.dtype}"
    narrowing = f"def narrow(v):\n    return v.astype({narrow_type}).astype(np.float32)"
    # Python looks for an encoding in the first two lines, so none of the user's text is there.
    opening = "\n".join(f"# {line}".rstrip() for line in ["", *comment, ""])
    blocks = [opening + "\n\n" + "\n".join(imports), narrowing if is_narrow else "", "\n".join(function)]
    return "\n\n\n".join(filter(None, blocks)) + "\n"
