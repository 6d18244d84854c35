"""A few real rows with their sets, which show a reader what a set is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.study.benchmark.contest import Contest, halves
from setrules.study.benchmark.methods import methods_of
from setrules.study.benchmark.names import EXAMPLE_LEVEL, REFERENCE

COLUMNS = ["dataset", "classifier", "row", "probabilities", "set", "true_class"]
_SIZES = (1, 2, 3)


def example_rows(
    probabilities: Floats, labels: Ints, classes: Sequence[str], seed: int
) -> list[dict[str, Any]]:
    """The first judged rows whose set has one class, two and three, whether right or wrong."""
    plain = next(methods_of(REFERENCE, own=False, rule=REFERENCE))
    outcome = next(Contest(probabilities, labels, seed).outcomes(plain, [EXAMPLE_LEVEL]), None)
    if outcome is None:
        return []
    judged = halves(len(labels), seed)[1]
    examples = []
    for size in _SIZES:
        for row in judged[outcome.sets.sizes == size][:1]:
            p = probabilities[row]
            likeliest = np.argsort(-p, kind="stable")[: max(_SIZES)]
            example = {
                "row": row,
                "probabilities": ", ".join(f"{classes[j]}: {p[j]:.0%}" for j in likeliest),
                "set": "{" + ", ".join(classes[j] for j in likeliest[:size]) + "}",
                "true_class": classes[labels[row]],
            }
            examples.append(example)
    return examples
