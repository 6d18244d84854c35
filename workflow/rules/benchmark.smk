# Every rule at a guaranteed coverage, with and without recalibration, on many datasets.


include: "../functions/benchmark.smk"


use rule run_step as score with:
    input:
        recipe=step(
            "benchmark.score",
            raw=lambda wildcards: RAW.format(dataset=wildcards.dataset),
            seed=settings.seed,
            own=own_classifier,
            code=lambda wildcards: model_code(wildcards) if own_classifier(wildcards) else [],
            version=lambda wildcards: CATALOGUE[wildcards.dataset].fingerprint(),
        ),
        status=ancient(STATUS),
    output:
        posteriors="<results>/benchmark/posteriors/{dataset}/{classifier}.npz",
    log:
        "<logs>/score/{dataset}/{classifier}.log",
    wildcard_constraints:
        dataset=one_of(BENCHMARK_ONLY),
    priority: 3
    resources:
        mem_mb=lambda wildcards: 2000 if own_classifier(wildcards) else 1000,


use rule run_step as compete with:
    input:
        recipe=step(
            "benchmark.compete",
            source=lambda wildcards: source_of(settings, wildcards.dataset),
            parts=lambda wildcards: {
                "classifiers": models_of(settings, wildcards.dataset),
                "methods": [asdict(method) for method in MEASURED_METHODS],
                "levels": measured_levels(settings),
                "repeats": settings.benchmark.repeats,
            },
            code=sorted({method.resolved.module for method in MEASURED_METHODS}),
            seed=settings.seed,
        ),
        posteriors=benchmark_posteriors,
    output:
        trials="<results>/benchmark/trials/{dataset}.json",
    log:
        "<logs>/compete/{dataset}.log",
    priority: 2
    resources:
        mem_mb=memory(competing_memory),


use rule run_step as benchmark_tables with:
    input:
        recipe=step(
            "benchmark.benchmark_tables",
            lineup=asdict(LINEUP),
            width=settings.figure_width,
            version=benchmark_datasets,
        ),
        trials=lambda wildcards: expand(
            rules.compete.output.trials, dataset=benchmark_datasets(wildcards)
        ),
    output:
        tables=tables_of("benchmark"),
        latex_tables=list(map(movable, latex_files(LINEUP.levels))),
    log:
        "<logs>/benchmark_tables.log",


use rule run_step as benchmark_figures with:
    input:
        recipe=step("benchmark.benchmark_figures", width=settings.figure_width),
        tables=list(table_files("benchmark")),
    output:
        figures=figures_of("benchmark"),
        ranks=rank_figures(LINEUP.levels),
        pdfs=pdfs([*STUDIES["benchmark"].figures, *rank_figures(LINEUP.levels)]),
    log:
        "<logs>/benchmark_figures.log",


rule benchmark:
    """The benchmark alone: its tables and figures."""
    input:
        status_files(BENCHMARK_DATASETS),
        rules.benchmark_tables.output,
        rules.benchmark_figures.output,
