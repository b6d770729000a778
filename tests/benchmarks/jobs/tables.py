"""Text tables of awkward shapes, whose cost must grow no faster than the job."""

import sys

JOBS = [
    ("CSV of 200 rows by 5,000 columns", "eval relu wide.csv -o out.npy", {"pandas": "pandas_relu wide.csv"}),
    ("CSV of 200 rows by 50,000 columns", "eval relu wider.csv -o out.npy",
     {"pandas": "pandas_relu wider.csv"}),
    ("2 million CSV rows", "eval relu clean.csv -o out.npy", {"pandas": "pandas_relu clean.csv"}),
    ("the same with 40 NA cells", "eval relu gaps.csv -o out.npy", {"pandas": "pandas_relu gaps.csv"}),
    ("the same with CR line ends", "eval relu returns.csv -o out.npy", {"pandas": "pandas_relu returns.csv"}),
    ("the same with decimal commas", "eval relu commas.csv -o out.npy",
     {"pandas": "pandas_relu commas.csv ; ,"}),
    ("by layer, 492 MB of .npy in Fortran order", "eval relu by-columns.npy --per-layer",
     {"actcli, in C order": "in_c_order"}),
    ("10 million points to YAML", "eval relu --range -5 5 --points 10000000 -o out.yaml",
     {"json": "json_block"}),
]  # fmt: skip


def write_inputs():
    from pathlib import Path

    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    for name, width in (("wide.csv", 5_000), ("wider.csv", 50_000)):
        pl.DataFrame(rng.normal(0, 3, (200, width)).astype(np.float32)).write_csv(name)
    table = pl.DataFrame({"x": rng.normal(0, 3, 2_000_000), "y": rng.normal(0, 3, 2_000_000)})
    table.write_csv("clean.csv")
    with_gaps = table.with_columns(y=pl.when(pl.int_range(pl.len()) % 50_000 != 25_000).then("y"))
    with_gaps.write_csv("gaps.csv", null_value="NA")
    Path("returns.csv").write_bytes(Path("clean.csv").read_bytes().replace(b"\n", b"\r"))
    table.write_csv("commas.csv", separator=";", decimal_comma=True)
    recording = rng.standard_normal((30_000, 4_096), np.float32)
    np.save("by-rows.npy", recording)
    np.save("by-columns.npy", np.asfortranarray(recording))


def pandas_relu(path, separator=",", decimal="."):
    import numpy as np
    import pandas as pd

    table = pd.read_csv(path, sep=separator, decimal=decimal)
    np.save("out.npy", np.maximum(table.get("x", table).to_numpy(), 0))


def in_c_order():
    from actcli.cli.main import run

    sys.argv = ["actcli", "eval", "relu", "by-rows.npy", "--per-layer"]
    run()


def json_block():
    """JSON is YAML, and far quicker to write than through PyYAML."""
    import json

    import numpy as np

    x = np.linspace(-5, 5, 10_000_000)
    with open("out.yaml", "w") as file:
        file.write(json.dumps({"data": [{"x": x.tolist(), "y": np.maximum(x, 0).tolist()}]}))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
