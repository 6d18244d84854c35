# What rules/benchmark.smk computes from the settings and the wildcards.

from dataclasses import asdict

from setrules.base.seeds import derive_seed
from setrules.study.benchmark.lineup import lineup_of, measured_levels, measured_methods
from setrules.study.benchmark.names import (
    MOST_GIVEN_ROWS,
    MOST_JUDGED_ROWS,
    latex_files,
    rank_figures,
)
from setrules.study.benchmark.settings import chosen_datasets, models_of, source_of
from setrules.study.datasets.catalogue import BENCHMARK_ONLY

BENCHMARK_DATASETS = chosen_datasets(settings)
MEASURED_METHODS = measured_methods(settings)
LINEUP = lineup_of(settings)


def benchmark_datasets(wildcards):
    # Beside another study, this one may do with no dataset at all.
    return available.among(BENCHMARK_DATASETS, required=not settings.uses_datasets)


def benchmark_posteriors(wildcards):
    shared = "<results>/posteriors/{dataset}/{classifier}/heldout.npz"
    return expand(
        shared if settings.is_shared(wildcards.dataset) else rules.score.output.posteriors,
        dataset=wildcards.dataset,
        classifier=models_of(settings, wildcards.dataset),
    )


def own_classifier(wildcards):
    if wildcards.classifier not in settings.custom_classifiers:
        return None
    return {
        "model": model(wildcards),
        "settings": settings.of_classifier(wildcards.classifier),
        "inner_folds": settings.inner_folds,
        "model_seed": derive_seed(settings.seed, wildcards.dataset, seed_name(wildcards)),
    }


def competing_memory(size):
    """A split holds only so many rows, but all their classes."""
    most = (MOST_GIVEN_ROWS + MOST_JUDGED_ROWS) / 1e6
    return 500 + 3 * size.input_bytes + 100 * size.posteriors * most / max(size.rows, most)
