"""`python -m benchmarks.shift POSTERIORS.npz`: daily checks and a refit on a real shift.

The rule is fitted on the out-of-fold training rows, and meets the test part in random orders.
"""

import sys
import warnings

import numpy as np

import setrules

COVERAGE = 0.95
ROWS_A_DAY = 50
REFIT_ROWS = 100
ORDERS = 50
REFITS = 1000


def main(path: str) -> None:
    warnings.simplefilter("ignore", setrules.InputWarning)  # 100 rows may lack a class
    cached = setrules.load_posteriors(path)
    p = cached.probabilities
    labels = cached.labels
    rule = setrules.fit_rule(
        cached.training_probabilities, cached.training_labels, "lac", coverage=COVERAGE
    )
    whole = rule.check(p, labels)
    print(f"The rule covers {whole['coverage']:.1%} of the test part.")

    rng = np.random.default_rng(0)
    alarms = []
    for _ in range(ORDERS):
        history: dict[str, object] = {}
        days = np.array_split(rng.permutation(len(p)), len(p) // ROWS_A_DAY)
        for day, rows in enumerate(days, start=1):
            result = rule.check(p[rows], labels[rows], history=history)
            history = result["history"]
            if result["broken"]:
                alarms.append(day)
                break
    print(f"An alarm in {len(alarms)} of {ORDERS} orders, on day {np.median(alarms):g} (median).")

    coverages = []
    for _ in range(REFITS):
        new, rest = np.split(rng.permutation(len(p)), [REFIT_ROWS])
        sets = rule.refit(p[new], labels[new]).predict_set(p[rest])
        coverages.append(sets[np.arange(len(rest)), labels[rest]].mean())
    low, high = np.quantile(coverages, [0.05, 0.95])
    print(f"Refits cover {np.mean(coverages):.1%}, and nine in ten from {low:.1%} to {high:.1%}.")


if __name__ == "__main__":
    main(sys.argv[1])
