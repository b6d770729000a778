"""Compiled code as a kernel.

It runs in processes of its own, one for each thread that calls it. So a crash is only an error, static
buffers are not shared, and a flag such as -ffast-math cannot change how actcli itself rounds.
"""

import mmap
import os
import queue
import signal
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path

import numpy as np

from actcli.data import Kernel
from actcli.errors import Error
from actcli.parallel import thread_count
from actcli.running.compiler import NOT_LOADED, Compiler, Source

_CAPACITY = 1 << 17  # values in one call
_MULTIPLE = 64  # of every count, so that SIMD code needs no loop for a remainder
_INT32 = 4  # bytes
_STARTED: "weakref.WeakSet[_Process]" = weakref.WeakSet()


def compiled_kernel(label: str, source: Source) -> Kernel:
    """Build the source and start it. No file is left: a process outlives the file that it came from."""
    compiler = Compiler.of_environment(source.is_cpp)
    idle: queue.SimpleQueue[_Process] = queue.SimpleQueue()
    with tempfile.TemporaryDirectory(prefix="actcli-") as folder:
        program = compiler.build(source, Path(folder))
        for _ in range(thread_count()):
            idle.put(_Process(program))

    def call(x: np.ndarray) -> np.ndarray:
        inputs, outputs = x.ravel(), np.empty(x.size, np.float32)
        process = idle.get()
        try:
            for start in range(0, x.size, _CAPACITY):
                outputs[start : start + _CAPACITY] = process.call(inputs[start : start + _CAPACITY])
        except Error as error:
            raise error.within(label) from None
        finally:
            idle.put(process)
        return outputs.reshape(x.shape)

    return Kernel(label, call, thread_safe=True, description=compiler.description())


def stop_all() -> None:
    """For a program that ends without running finalisers. A kernel that hangs would outlive it."""
    for running in list(_STARTED):
        running.process.kill()


class _Process:
    """One running copy of the program. host.c is the other side of this."""

    def __init__(self, program: Path) -> None:
        size = 2 * _CAPACITY * np.float32().itemsize
        with tempfile.TemporaryFile() as memory:
            memory.truncate(size)
            self.x, self.y = np.frombuffer(mmap.mmap(memory.fileno(), size), np.float32).reshape(2, -1)
            their_requests, self.requests = os.pipe()
            self.replies, their_replies = os.pipe()
            theirs = [memory.fileno(), their_requests, their_replies]
            self.process = subprocess.Popen(
                [program, *map(str, theirs), str(_CAPACITY)],
                pass_fds=theirs,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # a stray printf must not end up in a table
            )
        os.close(their_requests)
        os.close(their_replies)
        weakref.finalize(self, _stop, self.process, [self.requests, self.replies])
        self.failure: Error | None = None
        _STARTED.add(self)

    def call(self, x: np.ndarray) -> np.ndarray:
        """The outputs, which the next call overwrites."""
        padded = -(-len(x) // _MULTIPLE) * _MULTIPLE
        with np.errstate(all="ignore"):
            self.x[: len(x)] = x
        self.x[len(x) : padded] = self.x[len(x) - 1]
        written = self._exchange(padded)
        if written is None:
            self.failure = self.failure or _failure(self.process.wait(), x)
            raise self.failure
        if written < len(x):
            raise Error(
                f"it left y[{written}] unwritten, where x = {x[written]:.9g} and n = {padded}.",
                "It must fill all n values of y, without reading them first.",
            )
        return self.y[: len(x)]

    def _exchange(self, count: int) -> int | None:
        """How many outputs come before the first that is unwritten, or None if the process has ended."""
        try:
            os.write(self.requests, count.to_bytes(_INT32, sys.byteorder))
        except BrokenPipeError:
            return None
        reply = os.read(self.replies, _INT32)
        return int.from_bytes(reply, sys.byteorder) if reply else None


def _stop(process: subprocess.Popen, pipes: list[int]) -> None:
    process.kill()
    process.wait()
    for pipe in pipes:
        os.close(pipe)


def _failure(status: int, x: np.ndarray) -> Error:
    if status == -signal.SIGINT:
        raise KeyboardInterrupt  # Ctrl-C reaches every process of the job
    inputs = f"on inputs from {x[0]:.9g} to {x[-1]:.9g}"
    if status == -signal.SIGALRM:
        return Error(f"it did not return within a minute, {inputs}.", "Look for a loop that never ends.")
    if status == -signal.SIGILL:
        return Error(f"it crashed (illegal instruction) {inputs}.", "Build it for this processor.")
    if status < 0:
        cause = (signal.strsignal(-status) or f"signal {-status}").lower()
        return Error(f"it crashed ({cause}) {inputs}.", "Build it with -g -fsanitize=address to see where.")
    if status == NOT_LOADED:
        return Error("it could not be loaded.", "Check its name, and that the libraries it needs are found.")
    return Error(f"it ended the program with status {status}, {inputs}.", "A kernel must return.")
