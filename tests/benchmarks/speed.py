"""Time whole commands beside their peers: python -m tests.benchmarks.speed FOLDER [WORD]...

FOLDER gets about 2 GB of inputs. WORDs pick the jobs whose titles hold them.
"""

import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
RUNS = int(os.environ.get("RUNS", 5))
TABLE = "eval sigmoid tanh silu -d"
# The title, actcli's arguments, and each peer's name and arguments.
JOBS = [
    ("3-point YAML block", "eval relu sigmoid three.yaml",
     {"importing numpy, click and yaml": "imports", "PyTorch": "torch_block three.yaml"}),
    ("400,000 numbers in YAML to CSV", "eval relu sigmoid long.yaml -o out.csv",
     {"CSafeLoader and savetxt": "numpy_blocks long.yaml out.csv"}),
    ("3 million CSV rows to CSV", f"{TABLE} rows.csv -o out.csv",
     {"pandas and PyTorch": "pandas_torch rows.csv out.csv", "DuckDB": "duckdb_table rows.csv out.csv",
      "polars": "polars_table rows.csv out.csv"}),
    ("per-unit, 16,384 by 3,072 .npy", "eval silu units.npy --per-unit -o out.csv",
     {"PyTorch": "torch_units units.npy out.csv"}),
    ("three curves with slopes to PNG", "plot relu gelu silu -d -o out.png",
     {"PyTorch and matplotlib": "torch_curves out.png"}),
    ("16-million-point trace to PNG", "plot noisy.npz -o out.png",
     {"matplotlib": "matplotlib_trace noisy.npz out.png"}),
    ("30 million CSV rows to CSV", f"{TABLE} tenfold.csv -o out.csv",
     {"polars": "polars_table tenfold.csv out.csv"}),
    ("3 million CSV rows to JSON", f"{TABLE} rows.csv -o out.json",
     {"polars": "polars_table rows.csv out.json"}),
    ("3 million Parquet rows to Parquet", f"{TABLE} rows.parquet -o out.parquet",
     {"polars": "polars_table rows.parquet out.parquet"}),
    ("400,000 numbers in JSON to CSV", "eval relu sigmoid long.json -o out.csv",
     {"CSafeLoader and savetxt": "numpy_blocks long.json out.csv"}),
    ("1,000 small traces to CSV", "eval relu sigmoid many.yaml -o out.csv",
     {"CSafeLoader and savetxt": "numpy_blocks many.yaml out.csv"}),
    ("gelu on 10 million values, .npy to .npy", "eval gelu values.npy -o out.npy",
     {"PyTorch": "torch_array values.npy out.npy gelu"}),
    ("per-unit, the same matrix in safetensors", "eval silu units.safetensors --per-unit -o out.csv",
     {"PyTorch, from .npy": "torch_units units.npy out.csv"}),
    ("softmax summary, 1,000 by 50,000", "eval softmax logits.npy --summary",
     {"PyTorch": "torch_softmax logits.npy"}),
    ("check of a 10-million-point trace", "check-monotonic steps.npz", {"numpy": "numpy_steps steps.npz"}),
    ("proof for gelu", "check-monotonic gelu", {"PyTorch, sampling": "torch_samples"}),
    ("describe gelu", "describe gelu", {"PyTorch, sampling": "torch_samples"}),
    ("compare two GELUs", "compare gelu_tanh --against gelu", {"PyTorch, sampling": "torch_difference"}),
    ("sensitivity, 784-256-128-10, 256 samples", "sensitivity network.yaml samples.npy",
     {"PyTorch's Jacobian": "torch_sensitivity weights.npz samples.npy"}),
    ("x-tanh(x) on 100,000 values that all cancel", "eval x-tanh(x) tiny.npy -o out.npy",
     {"mpmath": "mpmath_array tiny.npy out.npy",
      "PyTorch, with wrong digits": "torch_array tiny.npy out.npy tanhshrink"}),
]  # fmt: skip


def measure(command):
    """Seconds, and the peak memory in MB."""
    for old in Path().glob("out.*"):
        old.unlink()
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == (command[1] == "check-monotonic"), command
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def side_by_side(commands):
    """Medians over runs in turn, so that a busy moment slows all alike. A slow command runs only twice."""
    runs = [[] for _ in commands]
    for turn in range(RUNS):
        for command, results in zip(commands, runs):
            if turn < 2 or results[0][0] < 8:
                results.append(measure(command))
    return [tuple(map(statistics.median, zip(*results))) for results in runs]


def main(folder, *words):
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    if not os.path.exists("network.yaml"):
        subprocess.run([sys.executable, HERE / "inputs.py"], check=True)
    print("| job | actcli | peer | its time | peer ÷ actcli |\n| --- | --- | --- | --- | --- |")
    for title, arguments, peers in JOBS:
        if not words or any(word in title for word in words):
            own = [Path(sys.executable).with_name("actcli"), *shlex.split(arguments)]
            scripts = [[sys.executable, HERE / "peers.py", *peer.split()] for peer in peers.values()]
            (seconds, memory), *others = side_by_side([own, *scripts])
            lead = f"{title} | {seconds:.2f} s, {memory:.0f} MB"
            for name, (theirs, their_memory) in zip(peers, others):
                cells = (lead, name, f"{theirs:.2f} s, {their_memory:.0f} MB", f"{theirs / seconds:.2f}")
                print("|", " | ".join(cells), "|", flush=True)
                lead = "|"


if __name__ == "__main__":
    main(*sys.argv[1:])
