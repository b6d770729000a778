"""The few lines of C that bring a file's function, a library's, or pasted code within reach of a call."""

import os
import re
from collections.abc import Iterable

from actcli.errors import Error
from actcli.running.compiler import NOT_LOADED, Source

IN_LIBRARY = "loaded()"  # the function that `of_library` finds
PASTED = "pasted"  # the function that `as_definition` makes
_GPU_SUFFIXES = (".cu", ".cuh", ".metal", ".cl")
_HEADERS = "".join(f"#include <{name}.h>\n" for name in ("math", "stdint", "stdlib", "string"))
_CPP_HEADERS = "#include <algorithm>\n#include <cmath>\n"


def of_file(path: str) -> Source:
    """The file is included, and not linked, so that its static and inline functions can be called."""
    suffix = os.path.splitext(path)[1]
    if suffix.lower() in _GPU_SUFFIXES:
        raise Error("actcli runs code on the CPU only.", "Save the kernel's x and y, and give that file.")
    full_path = _existing(path)
    if re.search(r'["\n]', full_path):
        raise Error("C cannot include a path with a quote or a line break.", "Rename it.")
    return Source(f'#define main actcli_users_main\n#include "{full_path}"', is_cpp=suffix != ".c")


def of_library(path: str, name: str) -> Source:
    octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(_existing(path)))
    preamble = f"""
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
static float (*loaded(void))(float) {{
    static union {{ void *address; float (*call)(float); }} found;
    if (!found.address) {{
        void *library = dlopen("{octal}", RTLD_LAZY);
        if (library) found.address = dlsym(library, "{name}");
        if (!found.address) {{ fprintf(stderr, "%s\\n", dlerror()); exit({NOT_LOADED}); }}
    }}
    return found.call;
}}"""
    return Source(preamble, is_cpp=False)


def of_text(text: str) -> Source:
    is_cpp = bool(re.search(r"::|\b(template|auto|constexpr|static_cast|namespace)\b", text))
    headers = _HEADERS + _CPP_HEADERS if is_cpp else _HEADERS
    return Source(f'{headers}#line 1 "the text"\n{text}', is_cpp)


def as_definition(text: str, names: Iterable[str]) -> str:
    """An expression or a body as a function. Its arguments are the names that it leaves undeclared."""
    free = set(re.findall(r"\w+", text)) - set(re.findall(r"\b(?:float|double|auto|int)\s+(\w+)", text))
    arguments = [name for name in dict.fromkeys(names) if name in free] or ["x"]
    body = text if re.search(r"\breturn\b", text) else f"return {text}"
    return f"static float {PASTED}({', '.join(f'float {name}' for name in arguments)}) {{ {body}\n; }}"


def _existing(path: str) -> str:
    if not os.path.isfile(path):
        raise Error("no such file.", "Check the path.")
    return os.path.abspath(path)
