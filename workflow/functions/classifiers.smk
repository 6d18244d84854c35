# What rules/classifiers.smk computes from the settings and the wildcards.

from setrules.study.classifiers.registry import module_name
from setrules.study.datasets.folds import PROTOCOLS
from setrules.study.classifiers.demands import neighbours_memory, training_memory, training_priority


def outer_folds(wildcards):
    """0 for a dataset with a test part, which need not rerun when `folds` changes."""
    return 0 if settings.has_test_part(wildcards.dataset) else settings.folds


FOLDS = {"seed": settings.seed, "folds": outer_folds, "inner_folds": settings.inner_folds}


def model(wildcards):
    own = settings.custom_classifiers.get(wildcards.classifier)
    return own.estimator if own else wildcards.classifier


def seed_name(wildcards):
    own = settings.custom_classifiers.get(wildcards.classifier)
    return own.seeded_as(wildcards.classifier) if own else wildcards.classifier


def model_code(wildcards):
    """Only this model's code counts, so that editing one reruns no other."""
    name = model(wildcards)
    return [module_name(name), *([name] if "." in name else [])]
