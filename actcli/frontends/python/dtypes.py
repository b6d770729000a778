"""The types of elements, and the type that a step on several of them has."""

import re

from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import AT_LEAST_FLOAT32

BOOL, INT = "bool", "int"
REAL = "real"  # of a constant or a parameter, which takes the format of the step that it is in
INPUT = "input"  # that of x: whichever format the function is evaluated in
HALVES = ("float16", "bfloat16")
FORMATS = (*HALVES, "float32", AT_LEAST_FLOAT32, "float64")
_RANKS = (BOOL, INT, REAL, INPUT, *FORMATS)
_SPELLINGS = {
    BOOL: "bool bool_",
    INT: "int int_ int32 int64 long l",
    "float16": "half",
    "float32": "float single f",
    "float64": "double float_ d",
}
_BY_SPELLING = {name: dtype for dtype, names in _SPELLINGS.items() for name in names.split()}
# These also name the functions and methods that cast, such as np.float32(x) and x.half().
NAMES = """float16 bfloat16 float32 float64 half float single double float_
int int_ int8 uint8 int16 int32 int64 long short byte bool bool_"""
DEVICE = re.compile(r"device|cpu|cuda.*|mps")


def common(*dtypes: str) -> str:
    """The type of a step on operands of these types."""
    floats = set(dtypes) - {BOOL, INT, REAL}
    if len(floats) > 1 and floats <= {INPUT, *HALVES}:
        raise Error("arrays of different 16-bit types may be combined.", "Cast them to one type.")
    widest = max(dtypes, key=_RANKS.index, default=REAL)
    return AT_LEAST_FLOAT32 if widest == "float32" and INPUT in floats else widest


def named(path: str) -> str:
    """Of a name such as torch.float16, 'int32' or FloatTensor. Python's own float is a double."""
    module, _, name = path.removesuffix(".base_dtype").rpartition(".")
    if name == "float" and module in ("", "numpy"):
        return "float64"
    name = name.lower().removesuffix("tensor")
    if name not in _BY_SPELLING and name not in _RANKS:
        raise Error(f"a cast to {excerpt(name)} cannot be read.", "Write it with trunc and clip.")
    return _BY_SPELLING.get(name, name)


def holds(dtype: str, stored: str) -> bool:
    """Whether an array of this type keeps more than the whole part, or the truth, of the other."""
    return dtype not in (BOOL, INT) or stored in (BOOL, dtype)
