# Every rule at a guaranteed coverage, with and without recalibration, on many datasets.

from setrules.rules.registry import resolve_rule
from setrules.study.benchmark.methods import takes_part
from setrules.study.benchmark.names import MOST_GIVEN_ROWS, MOST_JUDGED_ROWS, REFERENCE
from setrules.study.benchmark.settings import chosen_datasets, models_of, source_of
from setrules.study.datasets.catalogue import BENCHMARK_ONLY

BENCHMARK_DATASETS = chosen_datasets(settings)
ENTRANTS = [
    choice
    for choice in settings.rules_among([REFERENCE, *settings.rules, *settings.benchmark.more_rules])
    if takes_part(resolve_rule(**choice))
]


def benchmark_datasets(wildcards):
    # Beside another study, this one may do with no dataset at all.
    return available.among(BENCHMARK_DATASETS, required=not settings.uses_datasets)


def benchmark_posteriors(wildcards):
    shared = "data/posteriors/{dataset}/{classifier}/heldout.npz"
    return expand(
        shared if settings.is_shared(wildcards.dataset) else rules.score.output.posteriors,
        dataset=wildcards.dataset,
        classifier=models_of(settings, wildcards.dataset),
    )


def competing_memory(size):
    """A split holds only so many rows, but all their classes."""
    most = (MOST_GIVEN_ROWS + MOST_JUDGED_ROWS) / 1e6
    return 500 + 3 * size.input_bytes + 100 * size.posteriors * most / max(size.rows, most)


rule score:
    input:
        recipe=step(
            "benchmark.score",
            raw=lambda wildcards: RAW.format(dataset=wildcards.dataset),
            seed=settings.seed,
            version=lambda wildcards: CATALOGUE[wildcards.dataset].fingerprint(),
        ),
        status=ancient(STATUS),
    output:
        posteriors="data/benchmark/posteriors/{dataset}/{classifier}.npz",
    log:
        "logs/score/{dataset}/{classifier}.log",
    wildcard_constraints:
        dataset=one_of(BENCHMARK_ONLY),
    priority: 3
    threads: 1
    resources:
        mem_mb=1000,
    params:
        files,
    shell:
        RUN_STEP


rule compete:
    input:
        recipe=step(
            "benchmark.compete",
            source=lambda wildcards: source_of(settings, wildcards.dataset),
            classifiers=lambda wildcards: models_of(settings, wildcards.dataset),
            parts={"rules": ENTRANTS},
            code=[resolve_rule(**choice).module for choice in ENTRANTS],
            repeats=settings.benchmark.repeats,
            seed=settings.seed,
        ),
        posteriors=benchmark_posteriors,
    output:
        trials="data/benchmark/trials/{dataset}.json",
    log:
        "logs/compete/{dataset}.log",
    priority: 2
    threads: 1
    resources:
        mem_mb=memory(competing_memory),
    params:
        files,
    shell:
        RUN_STEP


rule benchmark_tables:
    input:
        recipe=step("benchmark.benchmark_tables", version=benchmark_datasets),
        trials=lambda wildcards: expand(
            rules.compete.output.trials, dataset=benchmark_datasets(wildcards)
        ),
    output:
        tables=tables_of("benchmark"),
    log:
        "logs/benchmark_tables.log",
    threads: 1
    resources:
        mem_mb=memory(lambda size: 400 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP


rule benchmark_figures:
    input:
        recipe=step("benchmark.benchmark_figures"),
        tables=list(STUDIES["benchmark"].table_files),
    output:
        figures=figures_of("benchmark"),
        pdfs=pdfs(STUDIES["benchmark"].figures),
    log:
        "logs/benchmark_figures.log",
    threads: 1
    resources:
        mem_mb=memory(lambda size: 500 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP


rule benchmark:
    """The benchmark alone: its tables and figures."""
    input:
        status_files(BENCHMARK_DATASETS),
        rules.benchmark_tables.output.tables,
        rules.benchmark_figures.output.figures,
