"""Time whole commands beside their peers: python -m tests.benchmarks.speed FOLDER [WORD]...

FOLDER gets several GB of inputs. WORDs pick the jobs whose titles or modules hold them. A module in jobs/ has
JOBS, a function for each peer, and `write_inputs`; run as a script, it calls the function that it is given.
"""

import importlib
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
RUNS = int(os.environ.get("RUNS", 5))


def measure(command):
    """Seconds, and the peak memory in MB."""
    for old in Path().glob("out.*"):
        old.unlink()
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in ((0, 1) if command[1].startswith("check-") else (0,)), command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def side_by_side(commands):
    """Medians over runs in turn, so that a busy moment slows all alike. A slow command runs once."""
    runs = [[] for _ in commands]
    for _ in range(RUNS):
        for command, results in zip(commands, runs):
            if not results or results[0][0] < 8:
                results.append(measure(command))
    return [tuple(map(statistics.median, zip(*results))) for results in runs]


def time_job(script, title, arguments, peers):
    own = [Path(sys.executable).with_name("actcli"), *shlex.split(arguments)]
    (seconds, memory), *others = side_by_side([own, *([*script, *peer.split()] for peer in peers.values())])
    lead = f"{title} | {seconds:.2f} s, {memory:.0f} MB"
    for name, (theirs, their_memory) in zip(peers, others):
        cells = (lead, name, f"{theirs:.2f} s, {their_memory:.0f} MB", f"{theirs / seconds:.2f}")
        print("|", " | ".join(cells), "|", flush=True)
        lead = "|"


def main(folder, *words):
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    print("| job | actcli | peer | its time | peer ÷ actcli |\n| --- | --- | --- | --- | --- |")
    for path in sorted(HERE.glob("jobs/[a-z]*.py")):
        script, is_ready = [sys.executable, "-P", path], Path(f"{path.stem}.ready")
        for job in importlib.import_module(f"tests.benchmarks.jobs.{path.stem}").JOBS:
            if not words or any(word in job[0] or word == path.stem for word in words):
                if not is_ready.exists():
                    checkout = {"PYTHONPATH": str(HERE.parent.parent)}
                    subprocess.run([*script, "write_inputs"], check=True, env=os.environ | checkout)
                    is_ready.touch()
                time_job(script, *job)


if __name__ == "__main__":
    main(*sys.argv[1:])
