"""The few lines of C that call a file's function, a library's, or pasted code."""

import os
import re
from pathlib import Path

from actcli.errors import Error
from actcli.running.compiler import Source

_GPU_SUFFIXES = (".cu", ".cuh", ".metal", ".cl")
_HEADERS = "".join(f"#include <{name}.h>\n" for name in ("math", "stdint", "stdlib", "string"))
_CPP_HEADERS = "#include <algorithm>\n#include <cmath>\n"


def elementwise(name: str) -> str:
    """The statement that calls a function of one value on every input."""
    return f"{{ int i_; for (i_ = 0; i_ < n; i_++) y[i_] = {name}(x[i_]); }}"


def pairwise(name: str) -> str:
    """The statement that calls a function of two values on every pair of inputs."""
    return f"{{ int i_; for (i_ = 0; i_ < n; i_ += 2) y[i_] = y[i_ + 1] = {name}(x[i_], x[i_ + 1]); }}"


def arguments(source: Source) -> list[str]:
    """The names of the arguments of the function that is called, if its definition is in sight."""
    text = Path(source.path).read_text(errors="replace") if source.path else source.preamble
    name = re.escape(source.function.rpartition(":")[2])
    definition = re.search(rf"\b{name}\s*\(([^()]*)\)[\w\s]*{{", text) if name else None
    return re.findall(r"(\w+)\s*(?:,|$)", definition[1].strip()) if definition else []


def of_file(path: str, statement: str) -> Source:
    """The file is included, and not linked, so that its static and inline functions can be called."""
    suffix = os.path.splitext(path)[1]
    if suffix.lower() in _GPU_SUFFIXES:
        raise Error("actcli runs code on the CPU only.", "Save the kernel's x and y, and give that file.")
    full_path = _existing(path)
    if re.search(r'["\n]', full_path):
        raise Error("C cannot include a path with a quote or a line break.", "Rename it.")
    preamble = f'#define main actcli_users_main\n#include "{full_path}"'
    return Source(preamble, statement, is_cpp=suffix != ".c", path=full_path)


def of_library(path: str, name: str) -> Source:
    octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(_existing(path)))
    preamble = f"""
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
static union {{ void *address; float (*call)(float); }} loaded;
static void load(void) {{
    void *library = dlopen("{octal}", RTLD_LAZY);
    if (library) loaded.address = dlsym(library, "{name}");
    if (!loaded.address) {{ fprintf(stderr, "%s\\n", dlerror()); exit(127); }}
}}"""
    return Source(preamble, f"if (!loaded.address) load(); {elementwise('loaded.call')}", is_cpp=False)


def of_text(text: str, statement: str | None) -> Source:
    """Pasted definitions and the statement that calls them. Without one, the text is a function's body."""
    is_cpp = bool(re.search(r"::|\b(template|auto|constexpr|static_cast)\b", text))
    if statement is None:
        body = text if re.search(r"\breturn\b", text) else f"return {text}"
        text, statement = f"static float pasted(float x) {{ {body}\n; }}", elementwise("pasted")
    headers = _HEADERS + _CPP_HEADERS if is_cpp else _HEADERS
    return Source(f'{headers}#line 1 "the text"\n{text}', statement, is_cpp)


def _existing(path: str) -> str:
    if not os.path.isfile(path):
        raise Error("no such file.", "Check the path.")
    return os.path.abspath(path)
