"""`python -m benchmarks.triage LOGITS.npy LABELS.npy LIMIT`: how many rows triage serves.

The file's rows are the population, so each fitted rule's true errors are known.
"""

import sys
import warnings

import numpy as np
from scipy.special import softmax

import setrules

ROWS, REPEATS, LIST_FACTOR = 3500, 200, 2.5


def main(logits: str, labels: str, limit: str) -> None:
    p, y = softmax(np.load(logits).astype(float), axis=1).astype(np.float32), np.load(labels)
    limits = {"answer_error": float(limit), "list_error": LIST_FACTOR * float(limit)}
    warnings.simplefilter("ignore", setrules.InputWarning)
    rng, found = np.random.default_rng(0), []
    for seed in range(REPEATS):
        own = rng.integers(len(y), size=ROWS)
        result = setrules.fit_triage(p[own], y[own], **limits, seed=seed).check(p, y)
        broken = any(promise["observed"] > promise["level"] for promise in result["promises"])
        answered, listed, _ = (action["share"] for action in result["actions"].values())
        found.append((answered, listed, listed == 0, broken))
    text = "answered {:.1%}, shortlisted {:.1%}, fits with no lists {:.1%}, a limit broken {:.1%}"
    print(text.format(*np.mean(found, axis=0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
