# The figures of the first study.

from setrules.study.classifiers.registry import EXTERNAL
from setrules.study.selection.names import ALL, DATASET_MEANS, RANKING_TITLES, rank_figure

ILLUSTRATIONS = texts(captions.ILLUSTRATIONS)
SUMMARY_FIGURES = texts(captions.SUMMARY_FIGURES)
CELL_FIGURES = {
    "paper_rules": ("figures/coverage/{dataset}/{classifier}.png", captions.PAPER_RULES_FIGURE),
    "later_rules": ("figures/later_rules/{dataset}/{classifier}.png", captions.LATER_RULES_FIGURE),
    "reliability": ("figures/reliability/{dataset}/{classifier}.png", captions.RELIABILITY_FIGURE),
}
CLASSIFIERS = list(dict.fromkeys(name for _, name in settings.cells(settings.all_datasets)))


rule illustrate:
    input:
        recipe=step("selection.illustrate", seed=settings.seed),
    output:
        figures=all_captioned(ILLUSTRATIONS, "Selection"),
        pdfs=pdfs(ILLUSTRATIONS),
    log:
        "logs/illustrate.log",
    threads: 1
    resources:
        mem_mb=700,
    params:
        files,
    shell:
        RUN_STEP


use rule illustrate as draw_summaries with:
    input:
        recipe=step("selection.draw_summaries"),
        tables=list(SELECTION_TABLES),
    output:
        figures=all_captioned(SUMMARY_FIGURES, "Selection"),
        pdfs=pdfs(SUMMARY_FIGURES),
    log:
        "logs/draw_summaries.log",


SCOPES = [ALL, DATASET_MEANS, *CLASSIFIERS]
RANK_FIGURES = {
    rank_figure(source, scope): (source, scope)
    for source in RANKING_TITLES
    for scope in ([ALL, DATASET_MEANS, "LB", "QB", "MLP", "SVM"] if source == "printed" else SCOPES)
}


use rule illustrate as draw_ranks with:
    input:
        recipe=step("selection.draw_ranks", rankings=list(RANK_FIGURES.values())),
        ranks="reports/tables/ranks.csv",
        tests="reports/tables/rank_tests.csv",
    output:
        figures=all_captioned(dict.fromkeys(RANK_FIGURES, captions.RANKS_FIGURE.text), "Ranks"),
        pdfs=pdfs(RANK_FIGURES),
    log:
        "logs/draw_ranks.log",


def by_classifier(pattern, classifiers):
    return expand(pattern, classifier=classifiers, allow_missing=True)


def cell_figures(kind, classifiers):
    pattern, caption = CELL_FIGURES[kind]
    paths = by_classifier(pattern, classifiers)
    return all_captioned(dict.fromkeys(paths, caption.text), "Datasets and classifiers")


# One job draws all of a dataset's classifiers, since Matplotlib takes a second to start.
TRAINED = [name for name in settings.all_datasets if name not in settings.custom_posteriors]
for suffix, datasets, classifiers in (
    ("", TRAINED, settings.all_classifiers),
    ("_external", settings.custom_posteriors, [EXTERNAL]),
):
    drawn = {kind: cell_figures(kind, classifiers) for kind in CELL_FIGURES}

    rule:
        name:
            f"draw_coverage{suffix}"
        input:
            recipe=step("selection.draw_coverage"),
            results=by_classifier(rules.evaluate.output.result, classifiers),
        output:
            paper_rules=drawn["paper_rules"],
            later_rules=drawn["later_rules"],
            pdfs=pdfs(drawn["paper_rules"] + drawn["later_rules"]),
        log:
            "logs/draw_coverage/{dataset}.log",
        wildcard_constraints:
            dataset=one_of(datasets),
        threads: 1
        resources:
            mem_mb=700,
        params:
            files,
        shell:
            RUN_STEP

    rule:
        name:
            f"draw_reliability{suffix}"
        input:
            recipe=step("selection.draw_reliability"),
            posteriors=by_classifier(rules.train.output.heldout, classifiers),
        output:
            figures=drawn["reliability"],
            pdfs=pdfs(drawn["reliability"]),
        log:
            "logs/draw_reliability/{dataset}.log",
        wildcard_constraints:
            dataset=one_of(datasets),
        threads: 1
        resources:
            mem_mb=700,
        params:
            files,
        shell:
            RUN_STEP


def selection_figures(wildcards):
    cells = [path for pattern, _ in CELL_FIGURES.values() for path in for_cells(pattern)(wildcards)]
    return [*ILLUSTRATIONS, *SUMMARY_FIGURES, *RANK_FIGURES, *cells]


rule selection:
    """The first study alone: its tables and figures."""
    input:
        rules.selection_tables.input,
        selection_figures,
