"""Run a command in a child process, as a guard against the user's code crashing."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from actcli.cli.command import Status

_STOPS = (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM))
_GRACE = 5  # seconds to stop in. Code that hangs outside Python never sees a signal.


def in_child_process(command: Callable[[], int]) -> int:
    """The command's status, or an error if the Python that it imports takes the process down.

    An extension can crash, and `os._exit(0)` would pass a gate.
    """
    results, result = os.pipe()
    lifeline, held = os.pipe()
    child = os.fork()
    if not child:
        os.close(held)
        _run_child(command, result, lifeline)
    os.close(result)
    stopped = []

    def stop_child(number: int, _: object) -> None:
        stopped.append(number)
        os.kill(child, number)
        signal.alarm(_GRACE)

    signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
    for stop in _heeded_stops():
        signal.signal(stop, stop_child)
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(0)
    os.set_blocking(results, False)  # a process that the user's code started may hold the pipe open
    try:
        return os.read(results, 1)[0]
    except (IndexError, BlockingIOError):
        if stopped:
            return Status.INTERRUPTED
        from actcli.cli.messages import tell

        how = f"crashed ({signal.strsignal(-ending)})" if ending < 0 else f"exited with status {ending}"
        tell(f"Error: the code that was run {how}. Check that it runs in Python by itself.")
        return Status.ERROR


def _run_child(command: Callable[[], int], result: int, lifeline: int) -> NoReturn:
    def stop_with_parent() -> None:
        os.read(lifeline, 1)  # returns once the parent is gone, even if it was killed
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    _stop_only_once()
    threading.Thread(target=stop_with_parent, daemon=True).start()
    try:
        os.write(result, bytes([command()]))
    finally:
        if compiled := sys.modules.get("actcli.running.compiled"):
            compiled.stop_all()
        os._exit(0)


def _heeded_stops() -> list[signal.Signals]:
    """nohup, and a shell's background jobs, ignore some."""
    return [stop for stop in _STOPS if signal.getsignal(stop) != signal.SIG_IGN]


def _stop_only_once() -> None:
    """Ctrl-C comes twice, from the terminal and from the parent. The second would cut the clean-up short."""
    stops = _heeded_stops()

    def interrupt(*_: object) -> None:
        for stop in stops:
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    for stop in stops:
        signal.signal(stop, interrupt)
