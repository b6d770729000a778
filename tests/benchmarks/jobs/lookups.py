"""Integer tables and Jacobians, and the scripts that people write instead."""

import sys

JOBS = [
    ("an int8 table of gelu", "table gelu --dtype int8 --in-scale 0.05 --out-scale 0.03 -o out.mem",
     {"SciPy": "scipy_int8"}),
    ("the best int16 table of gelu",
     "table gelu --dtype int16 --in-scale 2**-12 --out-scale 2**-12 -o out.mem",
     {"SciPy, only rounding each entry": "scipy_int16"}),
    ("the Jacobian of 3 logits", "eval softmax --jacobian --x 2,1,0.1 -o out.csv",
     {"SciPy and pandas": "scipy_jacobian"}),
    ("the Jacobian of 2,000 logits, to CSV", "eval softmax logits.npy --jacobian -o out.csv",
     {"SciPy and pandas": "scipy_jacobian logits.npy"}),
]  # fmt: skip


def write_inputs():
    import numpy as np

    np.save("logits.npy", np.random.default_rng(0).normal(0, 3, 2000))


def gelu(x):
    from scipy.special import ndtr

    return x * ndtr(x)


def scipy_int8():
    import numpy as np

    ideal = np.clip(gelu(0.05 * np.arange(-128, 128)) / 0.03, -128, 127)
    entries = np.rint(ideal).astype(int)
    print(abs(entries - ideal).max())
    np.savetxt("out.mem", entries % 256, "%02x")


def scipy_int16():
    import numpy as np

    q = np.arange(-32768, 32769)
    ideal = np.clip(gelu(q / 4096) * 4096, -32768, 32767)
    entries = np.rint(ideal[::128]).astype(int)
    place, rest = (q[:-1] + 32768) >> 7, q[:-1] & 127
    outputs = entries[place] + ((np.diff(entries)[place] * rest + 64) >> 7)
    print(abs(outputs - ideal[:-1]).max())
    np.savetxt("out.mem", entries % 65536, "%04x")


def scipy_jacobian(path=None):
    import numpy as np
    import pandas as pd
    from scipy.special import softmax

    p = softmax(np.load(path) if path else [2, 1, 0.1])
    outputs, inputs = np.indices((len(p), len(p))).reshape(2, -1)
    entries = (np.diag(p) - np.outer(p, p)).ravel()
    pd.DataFrame({"output": outputs, "input": inputs, "softmax": entries}).to_csv("out.csv", index=False)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
