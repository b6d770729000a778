"""The options that let a command execute the user's code, and the guard against that code crashing."""

import os
import signal
from collections.abc import Callable

from actcli.cli import options
from actcli.cli.command import Status

_STOPS = (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM))

run = options.main("--run", is_flag=True, help="Compile or import the code that is named here, and call it.")
call = options.more(
    "--call", metavar="STATEMENT", help="With --run: C that fills float *y from const float *x, of length n."
)


def in_child_process(command: Callable[[], int]) -> int:
    """The command's status, or an error if the Python that it imports takes the process down.

    An extension can crash, and `os._exit(0)` would pass a gate.
    """
    results, result = os.pipe()
    child = os.fork()
    if not child:
        _stop_only_once()
        os.write(result, bytes([command()]))
        os._exit(0)
    os.close(result)
    for stop in _STOPS:
        signal.signal(stop, lambda number, _: os.kill(child, number))
    ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.set_blocking(results, False)  # a process that the user's code started may hold the pipe open
    try:
        return os.read(results, 1)[0]
    except (IndexError, BlockingIOError):
        from actcli.cli.messages import tell

        how = f"crashed ({signal.strsignal(-ending)})" if ending < 0 else f"exited with status {ending}"
        tell(f"Error: the code that was run {how}. Check that it runs in Python by itself.")
        return Status.ERROR


def _stop_only_once() -> None:
    """Ctrl-C comes twice, from the terminal and from the parent. The second would cut the clean-up short."""
    stops = [stop for stop in _STOPS if signal.getsignal(stop) != signal.SIG_IGN]

    def interrupt(*_: object) -> None:
        for stop in stops:
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    for stop in stops:
        signal.signal(stop, interrupt)
