"""Rough sizes of the training jobs, for the scheduler. No result depends on them."""

from setrules.study.runner.recipes import Wildcards

# Rough lengths, relative to a small dataset and to a Bayes classifier.
DATASET_LENGTH = {"mnist": 30, "letter": 5, "shuttle": 5, "usps": 3}
CLASSIFIER_LENGTH = {"svm": 12, "mlp": 10, "lb": 1, "nb": 1, "qb": 1, "external": 1}
OTHER_LENGTH = 4

# Getting the data ready is quick, and the longest jobs wait for it.
DATA_PRIORITY = 1000


def training_priority(wildcards: Wildcards) -> int:
    """Long jobs go first, so that no core idles while the last one runs."""
    classifier = CLASSIFIER_LENGTH.get(wildcards.get("classifier"), OTHER_LENGTH)
    return DATASET_LENGTH.get(wildcards.dataset, 1) * classifier


def training_memory(wildcards: Wildcards) -> int:
    """In megabytes. The SVM holds a part of its kernel matrix."""
    if wildcards.classifier == "svm":
        return {"mnist": 5500, "shuttle": 3500}.get(wildcards.dataset, 2500)
    return 2500 if wildcards.dataset == "mnist" else 1500
