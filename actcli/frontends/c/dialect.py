"""Whether `exp(x)` of a float is C's, which works in double, or the overload of C++ and CUDA."""

import re

from actcli.errors import Error
from actcli.frontends.c import library
from actcli.frontends.c.values import INT, Value, convert

_CUDA = re.compile(r"\b(__(device|global|host|forceinline)__|__\w+f|\w*DEVICE\w*)\b")
_CPP = re.compile(
    r"::|\b(template|namespace|constexpr|class|auto|operator|static_cast|noexcept)\b|\] \("
    r"|\b(float|double)( const)? & \w|\) const\b|\b(public|private|protected) :"
)


class Dialect:
    def __init__(self, text: str, words: str, suffix: str) -> None:
        """`words` are the tokens of the `text`, with spaces between."""
        headers = set(re.findall(r"#[ \t]*include[ \t]*<([\w.]+)>", text))
        self.is_c = suffix == ".c"
        self.is_cuda = not self.is_c and (
            suffix in (".cu", ".cuh", ".cl", ".metal") or bool(_CUDA.search(words))
        )
        is_cpp = not self.is_c and (suffix not in ("", ".h") or bool(_CPP.search(words)))
        # With <cmath> alone, gcc keeps the overloads inside std.
        only_in_std = "cmath" in headers and "math.h" not in headers and "using namespace std" not in words
        self.overloads = (
            self.is_cuda or "tgmath.h" in headers or ((is_cpp or "cmath" in headers) and not only_in_std)
        )
        self.has_float_abs = self.overloads and "tgmath.h" not in headers
        self.used = set(re.findall(r"using (?::: )?std :: (\w+)", words))
        self.notes: dict[str, None] = {}

    def call(self, name: str, given: list[Value], is_qualified: bool) -> Value | None:
        in_std = is_qualified or name in self.used
        found = library.find(
            name, [each.type for each in given], self.overloads or in_std, self.is_cuda and not in_std
        )
        if not found:
            return None
        function, type = found
        if len(given) != function.arity:
            raise Error(
                f"{name} takes {function.arity} argument{'s' * (function.arity > 1)}.", "Correct the call."
            )
        if name == "abs" and type != INT and not (self.has_float_abs or in_std):
            if not self.is_c:
                raise Error(
                    "abs cuts a float to an int in C, but not in C++.", "Write fabsf, fabs or std::abs."
                )
            self.notes["In C, abs first cuts its argument to an int. For a float, write fabsf."] = None
            type = INT
        return function.apply(*(convert(each, type) for each in given))
