"""Build a kernel and its host into one program, with the user's own compiler and flags."""

import os
import re
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from actcli.errors import Error

NOT_LOADED = 127  # the status of a program that lacks a library, or a function in one
_HOST = Path(__file__).with_name("host.c")
_MOST_LINES = 20  # of a compiler's message
# A real file has other functions, which may need libraries that the kernel does not.
_DROP_UNUSED = ["-Wl,-dead_strip"] if sys.platform == "darwin" else ["-Wl,--gc-sections"]
_SECTIONS = ["-ffunction-sections", "-fdata-sections"]


class Source(NamedTuple):
    """What goes into a kernel's translation unit."""

    preamble: str  # includes the user's file, or is the pasted code
    is_cpp: bool
    statement: str = ""  # fills y from x, each of length n

    def text(self) -> str:
        signature = "void actcli_kernel(int n, const float *x, float *y)"
        return (
            f"{self.preamble}\n"
            '#line 1 "the call"\n'
            f"{signature}; {signature} {{ (void)n; (void)x; (void)y; {self.statement};\n}}\n"
        )


class Compiler(NamedTuple):
    command: list[str]
    flags: list[str]
    link_flags: list[str]
    is_cpp: bool

    @classmethod
    def of_environment(cls, is_cpp: bool) -> "Compiler":
        """By the variables that make reads."""
        name, default, flags = ("CXX", "c++", "CXXFLAGS") if is_cpp else ("CC", "cc", "CFLAGS")
        return cls(_words(name, default) or [default], _words(flags, "-O2"), _words("LDFLAGS", ""), is_cpp)

    def description(self) -> str:
        """Such as `cc -O2 (cc 12.2.0)`."""
        version = self._run(["--version"])[1].partition("\n")[0].strip()
        return f"{shlex.join([*self.command, *self.flags, *self.link_flags])} ({version})"

    def build(self, source: Source, folder: Path) -> Path:
        """The program, in the folder. It raises an Error with the compiler's message if there is none."""
        suffix = ".cpp" if self.is_cpp else ".c"
        kernel, host, program = folder / f"kernel{suffix}", folder / f"host{suffix}", folder / "kernel"
        kernel.write_text(source.text(), errors="surrogateescape")
        host.write_bytes(_HOST.read_bytes())
        # Old C guesses that an undeclared function returns an int, which would give wrong outputs.
        strict = [] if self.is_cpp else ["-Werror=implicit-function-declaration"]
        own_flags = [*strict, *_SECTIONS, *_DROP_UNUSED]
        files = [str(kernel), str(host), "-o", str(program)]
        status, message = self._run(
            [*own_flags, *self.flags, *files, *self.link_flags, "-lm", "-ldl"], folder
        )
        if status or not program.exists():
            variable = "CXXFLAGS" if self.is_cpp else "CFLAGS"
            raise Error(
                f"{shlex.join([*self.command, *self.flags])} could not build it.",
                f"Any flags that it needs go in {variable}, and libraries in LDFLAGS.",
                _diagnostics(message, folder),
            )
        return program

    def _run(self, arguments: list[str], folder: Path | None = None) -> tuple[int, str]:
        """The status, and all that was printed. The compiler's own temporary files go in the folder."""
        try:
            process = subprocess.Popen(
                [*self.command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "TMPDIR": str(folder)} if folder else None,
                start_new_session=True,  # so that the programs that it starts can be stopped with it
                text=True,
                errors="replace",
            )
        except OSError as error:
            raise Error(
                f"the compiler {self.command[0]} could not be started: {error.strerror}.",
                f"Install it, or name another in {'CXX' if self.is_cpp else 'CC'}.",
            ) from None
        with process:
            try:
                printed = process.communicate()[0]
            except BaseException:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise
        return process.returncode, printed


def _words(variable: str, default: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, default))
    except ValueError as error:
        raise Error(f"{variable} cannot be split into words: {error}.", "Check its quotes.") from None


def _diagnostics(message: str, folder: Path) -> str:
    """The compiler's lines from its first error on, since warnings before that can be many."""
    lines = message.replace(f"{folder}{os.sep}", "").splitlines()
    errors = [place for place, line in enumerate(lines) if re.search(r"\berror\b|undefined", line)]
    start = errors[0] if errors else 0
    return "\n".join(lines[start : start + _MOST_LINES])
