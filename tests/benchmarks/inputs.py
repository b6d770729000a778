"""Write the benchmark's input files into the current folder."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import safetensors.numpy


def weights_and_samples(rng):
    weights = [rng.normal(0, a**-0.5, (b, a)) for a, b in pairwise((784, 256, 128, 10))]
    return weights, rng.normal(0, 1, (256, 784))


def write_inputs():
    rng = np.random.default_rng(0)

    def traces(count, length):
        return [{key: rng.normal(0, 3, length).tolist() for key in "xy"} for _ in range(count)]

    def block(data):
        return "data:\n" + "".join(f"  - x: {trace['x']}\n    y: {trace['y']}\n" for trace in data)

    Path("three.yaml").write_text("data:\n  - x: [-1,0,1]\n    y: [1,0,1]\n")
    Path("long.yaml").write_text(block(traces(1, 200_000)))
    Path("long.json").write_text(json.dumps({"data": traces(1, 200_000)}))
    Path("many.yaml").write_text(block(traces(1000, 20)))
    table = pl.DataFrame({"x": rng.normal(0, 3, 3_000_000)})
    table.write_csv("rows.csv")
    table.write_parquet("rows.parquet")
    pl.concat([table] * 10).write_csv("tenfold.csv")
    units = rng.normal(0, 3, (16_384, 3072)).astype(np.float32)
    np.save("units.npy", units)
    safetensors.numpy.save_file({"pre": units}, "units.safetensors")
    np.save("values.npy", rng.normal(0, 3, 10_000_000))
    np.save("tiny.npy", rng.normal(0, 1e-6, 100_000))
    np.save("logits.npy", rng.normal(0, 3, (1000, 50_000)).astype(np.float32))
    for name, count in (("noisy.npz", 16_000_000), ("steps.npz", 10_000_000)):
        x = np.linspace(-5, 5, count)
        np.savez(name, x=x, y=np.tanh(x) + rng.normal(0, 0.05, count))
    weights, samples = weights_and_samples(rng)
    named = {f"w{i}": weight for i, weight in enumerate(weights)}
    np.savez("weights.npz", **named)
    np.save("samples.npy", samples)
    layers = "".join(f"  - {{weight: {name}, activation: sigmoid}}\n" for name in named)
    Path("network.yaml").write_text(f"weights: weights.npz\nnetwork:\n{layers}")
