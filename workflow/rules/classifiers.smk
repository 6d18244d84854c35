# Training and calibration. Every decision rule works from what these rules cache.

from setrules.study.classifiers.registry import classifier_module
from setrules.study.selection.names import PROTOCOLS
from setrules.study.classifiers.demands import training_memory, training_priority


def outer_folds(wildcards):
    """0 for a dataset with a test part, which need not rerun when `folds` changes."""
    return 0 if settings.has_test_part(wildcards.dataset) else settings.folds


FOLDS = {"seed": settings.seed, "folds": outer_folds, "inner_folds": settings.inner_folds}


def classifier_code(wildcards):
    """Only this classifier's code counts, so that editing one reruns no other."""
    own = settings.custom_classifiers.get(wildcards.classifier)
    return [classifier_module(wildcards.classifier), *([own.estimator] if own else [])]


rule train:
    input:
        recipe=step(
            "classifiers.train",
            settings=lambda wildcards: settings.of_classifier(wildcards.classifier),
            code=classifier_code,
            **FOLDS,
        ),
        prepared="data/prepared/{dataset}.npz",
    output:
        paper="data/posteriors/{dataset}/{classifier}/paper.npz",
        heldout="data/posteriors/{dataset}/{classifier}/heldout.npz",
    log:
        "logs/train/{dataset}/{classifier}.log",
    priority: training_priority
    threads: 1
    resources:
        mem_mb=training_memory,
    params:
        files,
    shell:
        RUN_STEP


rule neighbours:
    input:
        recipe=step("classifiers.neighbours", **FOLDS),
        prepared="data/prepared/{dataset}.npz",
    output:
        paper="data/neighbours/{dataset}/paper.npz",
        heldout="data/neighbours/{dataset}/heldout.npz",
    log:
        "logs/neighbours/{dataset}.log",
    priority: training_priority
    threads: 1
    resources:
        mem_mb=2500,
    params:
        files,
    shell:
        RUN_STEP


rule posteriors:
    """Train every classifier on every dataset, and cache the posteriors."""
    input:
        STATUS_FILES,
        for_cells("data/posteriors/{dataset}/{classifier}/{protocol}.npz", protocol=PROTOCOLS),
