"""Compiled kernels on every float32, beside a plain C loop at -O2 with a double-precision reference."""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
NAMES = ["gelu_tanh", "th", "sig", "silu", "gelu", "mish", "softplus", "elu", "hardswish", "softshrink"]
REFERENCES = {"th": "tanh", "sig": "sigmoid"}
JOBS = [
    *(
        (
            f"every float32, compiled: {REFERENCES.get(name, name)}",
            f"compare {HERE}/activations.c:{name} --against {REFERENCES.get(name, name)} --run",
            {"a C loop": f"loop {name}"},
        )
        for name in NAMES
    ),
    (
        "every float32, read: softshrink",
        f"compare {HERE}/activations.c:softshrink --against softshrink --dtype float32",
        {"a C loop": "loop softshrink"},
    ),
    (
        "every float32, compiled: check-monotonic of tanh",
        f"check-monotonic {HERE}/activations.c:th --run",
        {"the C loop of its errors": "loop th"},
    ),
]


def write_inputs():
    for name in NAMES:
        defines = [f"-DKERNEL={name}", f"-DTRUE={name}_true"]
        subprocess.run(["cc", "-O2", *defines, HERE / "audit.c", "-o", f"audit_{name}", "-lm"], check=True)


def loop(name):
    os.execv(f"audit_{name}", [name])


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
