"""A lookup table as a report, a C header, or a file for `$readmemh`."""

import math
import os
import textwrap

import numpy as np

from actcli.render.kernels import function_name
from actcli.render.text import encodable, printable
from actcli.results.lookups import Lookup

_INTERPOLATION = """\
    int32_t i = ((int32_t)q + 32768) >> 7, r = q & 127;
    return (int16_t)({name}[i] + (((int32_t)({name}[i + 1] - {name}[i]) * r + 64) >> 7));"""


def summary(label: str, lookup: Lookup) -> list[str]:
    codes = 2 ** np.iinfo(lookup.dtype).bits
    bound = math.ceil(round(lookup.max_error * 1000, 6)) / 1000
    return [
        f"{label}: the {lookup.dtype} table is off by at most {bound:.3f} output steps "
        f"(from all {codes:,} input codes)",
        f"  The error is largest at q = {lookup.at}.",
        f"  {lookup.saturated:,} of the {codes:,} outputs saturate.",
        f"  The table is {lookup.verdict}.",
    ]


def memory_file(lookup: Lookup) -> str:
    """An entry on each line, in two's complement."""
    bits = np.iinfo(lookup.dtype).bits
    return "".join(f"{entry % 2**bits:0{bits // 4}x}\n" for entry in lookup.entries.tolist())


def header(lookup: Lookup, comment: list[str], path: str) -> str:
    """The array is named after the file, and NAME_lookup reads it."""
    name, kind = function_name(os.path.splitext(os.path.basename(path))[0]), f"{lookup.dtype}_t"
    entries = ", ".join(map(str, lookup.entries.tolist()))
    lines = [
        *(f"// {encodable(printable(line))}" for line in comment),
        f"#ifndef {name.upper()}_H",
        f"#define {name.upper()}_H",
        "",
        "#include <stdint.h>",
        "",
        f"static const {kind} {name}[{len(lookup.entries)}] = {{",
        *textwrap.wrap(entries, 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False),
        "};",
        "",
        f"static inline {kind} {name}_lookup({kind} q) {{",
        _lookup_body(lookup, name),
        "}",
        "",
        "#endif",
    ]
    return "\n".join(lines) + "\n"


def _lookup_body(lookup: Lookup, name: str) -> str:
    if lookup.dtype == "int16":
        return _INTERPOLATION.format(name=name)
    is_offset = lookup.dtype == "int8" and lookup.layout == "tosa"
    return f"    return {name}[{'q + 128' if is_offset else '(uint8_t)q'}];"
