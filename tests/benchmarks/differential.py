"""The differential tests at any size.

python -m tests.benchmarks.differential verdict|solve|invert|compare|describe COUNT [FIRST_SEED]
"""

import os
import sys
from collections import Counter

from tests.differential import trial
from tests.differential_slopes import compare_trial, describe_trial
from tests.differential_solving import invert_trial, solve_trial


def verdict_trial(seed):
    verdict, faults = trial(seed)
    return verdict != "unknown", faults


TRIALS = {
    "verdict": verdict_trial,
    "solve": solve_trial,
    "invert": invert_trial,
    "compare": compare_trial,
    "describe": describe_trial,
}


def main(question, count, first=0):
    os.environ["ACTCLI_DEBUG"] = "1"  # so that a contradiction in the second check counts as wrong
    run, score = TRIALS[question], Counter(right=0, unproved=0, wrong=0)
    for seed in range(int(first), int(first) + int(count)):
        try:
            is_proved, faults = run(seed)
        except Exception as error:
            is_proved, faults = False, [repr(error)]
        score["wrong" if faults else "right" if is_proved else "unproved"] += 1
        if faults:
            print(f"seed {seed}: {faults[0][:600]}", flush=True)
        if score.total() % 1000 == 0:
            print("so far:", dict(score), flush=True)
    print(dict(score))
    return bool(score["wrong"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
