import pytest

from tests.differential_slopes import compare_trial, describe_trial


@pytest.mark.parametrize("trial", [compare_trial, describe_trial])
@pytest.mark.parametrize("first", [0, 25])
def test_nothing_said_of_a_random_slope_is_wrong(trial, first):
    proved, faults = zip(*map(trial, range(first, first + 25)))
    assert not any(faults)
    assert sum(proved) >= 15
