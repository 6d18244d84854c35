# The study of Le Capitaine (2014): every decision rule on every dataset and classifier.


include: "../functions/selection.smk"


use rule run_step as learn with:
    input:
        recipe=rules_step("selection.learn", learns=True),
        posteriors=by_protocol("<results>/posteriors/{dataset}/{classifier}/{protocol}.npz"),
        neighbours=if_needed(
            "neighbours", by_protocol("<results>/neighbours/{dataset}/{protocol}.npz")
        ),
        prepared=if_needed("features", ["<results>/prepared/{dataset}.npz"]),
    output:
        learned="<results>/learned/{dataset}/{classifier}.json",
    log:
        "<logs>/learn/{dataset}/{classifier}.log",
    resources:
        mem_mb=memory(measuring_memory),


use rule run_step as evaluate with:
    input:
        recipe=rules_step("selection.evaluate", learns=False, order=[r.name for _, r in CHOSEN]),
        posteriors=by_protocol("<results>/posteriors/{dataset}/{classifier}/{protocol}.npz"),
        learned=rules.learn.output.learned,
    output:
        result="<results>/results/{dataset}/{classifier}.json",
        curves="<results>/curves/{dataset}/{classifier}.csv",
    log:
        "<logs>/evaluate/{dataset}/{classifier}.log",
    resources:
        mem_mb=memory(measuring_memory),


use rule run_step as tabulate with:
    input:
        recipe=step(
            "selection.tabulate",
            aliases=ALIASES,
            watch=[PACKAGE / "study/printed/le-capitaine-table2.csv"],
            version=available_cells,
        ),
        results=for_cells("<results>/results/{dataset}/{classifier}.json"),
        descriptions=for_datasets("<results>/prepared/{dataset}.json"),
    output:
        tables=tables_of("selection"),
    log:
        "<logs>/tabulate.log",
    priority: 3


rule selection_tables:
    """Evaluate every rule and run the rank tests, without figures."""
    input:
        STATUS_FILES,
        for_cells("<results>/curves/{dataset}/{classifier}.csv"),
        rules.tabulate.output.tables,


use rule run_step as illustrate with:
    input:
        recipe=step("selection.illustrate", seed=settings.seed),
    output:
        figures=figures_of("selection", shown.ILLUSTRATIONS),
        pdfs=pdfs(shown.ILLUSTRATIONS),
    log:
        "<logs>/illustrate.log",
    resources:
        mem_mb=memory(lambda size: 600 + 20 * size.input_bytes),


use rule illustrate as draw_summaries with:
    input:
        recipe=step("selection.draw_summaries", aliases=ALIASES),
        tables=rules.tabulate.output.tables,
    output:
        figures=figures_of("selection", shown.SUMMARY_FIGURES),
        pdfs=pdfs(shown.SUMMARY_FIGURES),
    log:
        "<logs>/draw_summaries.log",


use rule illustrate as draw_ranks with:
    input:
        recipe=step("selection.draw_ranks", rankings=list(RANK_FIGURES.values())),
        ranks="<reports>/tables/ranks.csv",
        tests="<reports>/tables/rank_tests.csv",
    output:
        figures=all_captioned(dict.fromkeys(RANK_FIGURES, shown.RANKS_FIGURE.text), "Ranks"),
        pdfs=pdfs(RANK_FIGURES),
    log:
        "<logs>/draw_ranks.log",


# One job draws all of a dataset's classifiers, since Matplotlib takes a second to start.
use rule run_step as draw_coverage with:
    input:
        recipe=step("selection.draw_coverage"),
        results=by_classifier(rules.evaluate.output.result, settings.all_classifiers),
    output:
        **coverage_figures(settings.all_classifiers),
    log:
        "<logs>/draw_coverage/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(TRAINED),


use rule draw_coverage as draw_coverage_external with:
    input:
        recipe=step("selection.draw_coverage"),
        results=by_classifier(rules.evaluate.output.result, [EXTERNAL]),
    output:
        **coverage_figures([EXTERNAL]),
    wildcard_constraints:
        dataset=one_of(settings.custom_posteriors),


use rule run_step as draw_reliability with:
    input:
        recipe=step("selection.draw_reliability"),
        posteriors=by_classifier(rules.train.output.heldout, settings.all_classifiers),
    output:
        **reliability_figures(settings.all_classifiers),
    log:
        "<logs>/draw_reliability/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(TRAINED),
    resources:
        mem_mb=memory(lambda size: 400 + 4 * size.input_bytes),


use rule draw_reliability as draw_reliability_external with:
    input:
        recipe=step("selection.draw_reliability"),
        posteriors=by_classifier(rules.train.output.heldout, [EXTERNAL]),
    output:
        **reliability_figures([EXTERNAL]),
    wildcard_constraints:
        dataset=one_of(settings.custom_posteriors),


rule selection:
    """The first study alone: its tables and figures."""
    input:
        rules.selection_tables.input,
        lambda wildcards: figure_files(["selection"], wildcards),
