"""The computation of T1 alone, beside PyTorch's Jacobian:

    OPENBLAS_NUM_THREADS=1 python -m tests.benchmarks.jacobian

The command sets that variable for itself. PyTorch still uses every core.
"""

import statistics
import timeit
from itertools import pairwise

import numpy as np

from actcli.compute.sensitivity import Network
from actcli.data import Layer, Trace
from actcli.formula.functions import bind
from actcli.parallel import in_order
from tests.benchmarks.peers import jacobian_t1


def main():
    rng = np.random.default_rng(0)
    weights = [rng.normal(0, a**-0.5, (b, a)) for a, b in pairwise((784, 256, 128, 10))]
    samples = rng.normal(size=(256, 784))

    def decomposed():
        functions = bind([["sigmoid"]], {}, {})[0] * len(weights)
        network = Network([Layer(weight, None, "sigmoid") for weight in weights], functions, False)
        blocks = network.per_sample([Trace("", samples)]).blocks
        return np.concatenate(list(in_order(lambda block: block()[1], blocks)))

    def defined():
        return jacobian_t1(weights, samples)

    np.testing.assert_allclose(decomposed(), defined(), rtol=1e-10)
    ours, theirs = (statistics.median(timeit.repeat(f, number=1, repeat=15)) for f in (decomposed, defined))
    print(f"actcli {ours:.3f} s, PyTorch {theirs:.3f} s, ratio {theirs / ours:.0f}")


if __name__ == "__main__":
    main()
