"""The computation of T1 alone, beside PyTorch's Jacobian:

    OPENBLAS_NUM_THREADS=1 python -m tests.benchmarks.jacobian

The command sets that variable for itself. PyTorch still uses every core.
"""

import statistics
import timeit

import numpy as np

from actcli.compute.sensitivity.network import Network
from actcli.compute.sensitivity.terms import terms_of
from actcli.data import Layer, Trace
from actcli.frontends.functions import bind
from actcli.render.tables import mapped
from tests.benchmarks.inputs import weights_and_samples
from tests.benchmarks.jobs.everyday import jacobian_t1


def main():
    weights, samples = weights_and_samples(np.random.default_rng(0))

    def decomposed():
        functions = bind([["sigmoid"]], {}, {})[0] * len(weights)
        network = Network([Layer(weight, None, "sigmoid") for weight in weights], functions)
        table = terms_of(network, [Trace("", samples)], False, None).per_sample
        return np.concatenate(list(mapped(table, lambda block: block[1])))

    def defined():
        return jacobian_t1(weights, samples)

    np.testing.assert_allclose(decomposed(), defined(), rtol=1e-10)
    ours, theirs = (statistics.median(timeit.repeat(f, number=1, repeat=15)) for f in (decomposed, defined))
    print(f"actcli {ours:.3f} s, PyTorch {theirs:.3f} s, ratio {theirs / ours:.0f}")


if __name__ == "__main__":
    main()
