import pytest

from tests.differential import trial
from tests.differential_solving import invert_trial, solve_trial


@pytest.mark.parametrize("first", range(0, 160, 20))
def test_nothing_said_of_a_random_formula_is_wrong(first):
    verdicts, faults = zip(*(trial(seed, budget=0.1) for seed in range(first, first + 20)))
    assert not any(faults)
    assert verdicts.count("unknown") <= 3


@pytest.mark.parametrize(("question", "count"), [(solve_trial, 40), (invert_trial, 100)])
def test_no_random_set_of_values_or_inputs_is_wrong(question, count):
    proved, faults = zip(*map(question, range(count)))
    assert not any(faults)
    assert sum(proved) >= 0.8 * count
