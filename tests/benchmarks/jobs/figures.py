"""Figures of recorded data and T1 of a classifier, and the scripts that people write instead."""

import sys

JOBS = [
    ("histograms of 6 layers, 19 million values", "plot gelu recorded.npz -o out.png",
     {"numpy and matplotlib": "matplotlib_histograms recorded.npz out.png"}),
    ("attention, 2,048 by 2,048, as a heat map", "plot softmax scores.npy -o out.png",
     {"SciPy and matplotlib": "matplotlib_attention scores.npy out.png"}),
    ("T1 of a 64-64-10 classifier, 1,797 samples", "sensitivity classifier.yaml pixels.npz",
     {"PyTorch": "torch_classifier classifier.npz pixels.npz"}),
]  # fmt: skip


def write_inputs():
    import numpy as np

    rng = np.random.default_rng(0)
    np.savez("recorded.npz", **{f"h.{i}": rng.standard_t(4, (1024, 3072)).astype("f4") for i in range(6)})
    scores = rng.standard_normal((2048, 2048), "f4")
    np.save("scores.npy", np.where(np.tri(2048, dtype=bool), scores, np.finfo("f4").min))
    np.savez("classifier.npz", first=rng.normal(size=(64, 64)) / 8, second=rng.normal(size=(10, 64)))
    np.savez("pixels.npz", X=rng.integers(0, 17, (1797, 64)) / 16, y=rng.integers(0, 10, 1797))
    with open("classifier.yaml", "w") as file:
        file.write("weights: classifier.npz\nnetwork:\n")
        file.write("- {weight: first, activation: relu}\n- {weight: second, activation: softmax}\n")


def matplotlib_histograms(path, out):
    import matplotlib.pyplot as plt
    import numpy as np
    from scipy.special import ndtr

    figure, panels = plt.subplots(2, 3, layout="constrained")
    for axes, (name, values) in zip(panels.flat, np.load(path).items()):
        ends = np.quantile(values, [0.001, 0.999])
        axes.hist(values.ravel(), 80, ends, density=True)
        axes.plot(x := np.linspace(*ends, 500), x * ndtr(x))
        axes.set_title(name)
    figure.savefig(out, dpi=200)


def matplotlib_attention(path, out):
    import matplotlib.pyplot as plt
    import numpy as np
    from scipy.special import softmax

    scores = np.load(path)
    figure, panels = plt.subplots(1, 2, figsize=(6.8, 2.6), layout="constrained")
    for axes, values in zip(panels, (scores, softmax(scores, axis=1))):
        figure.colorbar(axes.imshow(np.where(scores < -1e30, np.nan, values)))
    figure.savefig(out, dpi=200)


def torch_classifier(weights, samples):
    import numpy as np
    import torch

    def logs(x):
        by_weight = torch.func.jacrev(lambda a, b: (b @ (a @ x).relu()).softmax(0), (0, 1))(*layers)
        return torch.cat([slopes.square().sum(0).log().ravel() for slopes in by_weight])

    layers = [torch.from_numpy(array) for array in np.load(weights).values()]
    found = torch.func.vmap(logs, chunk_size=128)(torch.from_numpy(np.load(samples)["X"]))
    np.savetxt(sys.stdout, found.nan_to_num(neginf=0).sum(1))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
