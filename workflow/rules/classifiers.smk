# Training and calibration. Every decision rule works from what these rules cache.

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


rule train:
    input:
        recipe=step(
            "classifiers.train",
            settings=lambda wildcards: settings.of_classifier(wildcards.classifier),
            model=model,
            seed_name=seed_name,
            code=model_code,
            **FOLDS,
        ),
        prepared="data/prepared/{dataset}.npz",
    output:
        paper="data/posteriors/{dataset}/{classifier}/paper.npz",
        heldout="data/posteriors/{dataset}/{classifier}/heldout.npz",
    log:
        "logs/train/{dataset}/{classifier}.log",
    priority: lambda wildcards: training_priority(wildcards.dataset, model(wildcards))
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: training_memory(
            size_of(wildcards, input), outer_folds(wildcards), model(wildcards)
        ),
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
    priority: lambda wildcards: training_priority(wildcards.dataset)
    threads: 1
    resources:
        mem_mb=lambda wildcards, input: neighbours_memory(
            size_of(wildcards, input), outer_folds(wildcards)
        ),
    params:
        files,
    shell:
        RUN_STEP


rule posteriors:
    """Train every classifier on every dataset, and cache the posteriors."""
    input:
        STATUS_FILES,
        for_cells("data/posteriors/{dataset}/{classifier}/{protocol}.npz", protocol=PROTOCOLS),
