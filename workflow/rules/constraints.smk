# Rules under several limits on the real datasets, and how often each calibration breaks them.


include: "../functions/constraints.smk"


use rule run_step as constrain with:
    input:
        recipe=step(
            "constraints.constrain",
            classifiers=classifiers_of,
            seed=settings.seed,
            settings=settings.constraints.model_dump(),
        ),
        prepared="<results>/prepared/{dataset}.npz",
        posteriors=lambda wildcards: expand(
            "<results>/posteriors/{dataset}/{classifier}/heldout.npz",
            dataset=wildcards.dataset,
            classifier=classifiers_of(wildcards),
        ),
    output:
        trials="<results>/constraints/{dataset}.json",
    log:
        "<logs>/constrain/{dataset}.log",
    priority: 2
    resources:
        mem_mb=memory(lambda size: 500 + 3 * size.input_bytes + 60 * size.posteriors),


use rule run_step as fit_parzen with:
    input:
        recipe=step("constraints.fit_parzen", seed=settings.seed),
        prepared="<results>/prepared/{dataset}.npz",
    output:
        result="<results>/constraints/parzen/{dataset}.json",
    log:
        "<logs>/fit_parzen/{dataset}.log",
    priority: 2
    resources:
        mem_mb=700,


use rule run_step as constraint_tables with:
    input:
        recipe=step("constraints.constraint_tables", version=available_cells),
        trials=for_datasets("<results>/constraints/{dataset}.json"),
        parzen=parzen_results,
    output:
        tables=tables_of("constraints"),
    log:
        "<logs>/constraint_tables.log",


use rule run_step as constraint_figures with:
    input:
        recipe=step("constraints.constraint_figures", version=available_cells),
        trials=for_datasets("<results>/constraints/{dataset}.json"),
    output:
        figures=figures_of("constraints"),
        pdfs=pdfs(STUDIES["constraints"].figures),
    log:
        "<logs>/constraint_figures.log",


rule constraints:
    """The study of limits on real data alone: its tables and figures."""
    input:
        STATUS_FILES,
        rules.constraint_tables.output.tables,
        rules.constraint_figures.output.figures,
