# The study of Le Capitaine (2014): every decision rule on every dataset and classifier.

from setrules.rules.registry import resolve_rule
from setrules.study.classifiers.registry import EXTERNAL
from setrules.study.report.rules import aliases, described_rules
from setrules.study.selection import declaration as shown
from setrules.study.selection.names import PROTOCOLS

CHOSEN = [(choice, resolve_rule(**choice)) for choice in settings.all_rules]
ALIASES = aliases(described_rules(settings.all_rules))


def rules_step(name, learns, **more):
    """The recipe of a job that measures the rules that learn, or the others."""
    own = [(choice, rule) for choice, rule in CHOSEN if rule.learns == learns]
    return step(
        name,
        parts={"rules": [choice for choice, _ in own], **more},
        code=[rule.module for _, rule in own],
        seed=settings.seed,
        settings=settings.model_dump(include={"thresholds", "bootstrap", "guarantee"}),
    )


def measuring_memory(size):
    """A row has a place in a batch of resamples, and for PE* a size at each threshold."""
    per_row = 5000 + 30 * settings.thresholds
    return 500 + 2 * size.input_bytes + per_row * size.rows + 110 * size.posteriors


def if_needed(need, paths):
    return paths if any(need in rule.needs for _, rule in CHOSEN) else []


def by_protocol(pattern):
    return expand(pattern, protocol=PROTOCOLS, allow_missing=True)


rule learn:
    input:
        recipe=rules_step("selection.learn", learns=True),
        posteriors=by_protocol("data/posteriors/{dataset}/{classifier}/{protocol}.npz"),
        neighbours=if_needed("neighbours", by_protocol("data/neighbours/{dataset}/{protocol}.npz")),
        prepared=if_needed("features", ["data/prepared/{dataset}.npz"]),
    output:
        learned="data/learned/{dataset}/{classifier}.json",
    log:
        "logs/learn/{dataset}/{classifier}.log",
    threads: 1
    resources:
        mem_mb=memory(measuring_memory),
    params:
        files,
    shell:
        RUN_STEP


rule evaluate:
    input:
        recipe=rules_step("selection.evaluate", learns=False, order=[r.name for _, r in CHOSEN]),
        posteriors=by_protocol("data/posteriors/{dataset}/{classifier}/{protocol}.npz"),
        learned=rules.learn.output.learned,
    output:
        result="data/results/{dataset}/{classifier}.json",
        curves="data/curves/{dataset}/{classifier}.csv",
    log:
        "logs/evaluate/{dataset}/{classifier}.log",
    threads: 1
    resources:
        mem_mb=memory(measuring_memory),
    params:
        files,
    shell:
        RUN_STEP


rule tabulate:
    input:
        recipe=step(
            "selection.tabulate",
            aliases=ALIASES,
            watch=[PACKAGE / "study/reference/le-capitaine-table2.csv"],
            version=available_cells,
        ),
        results=for_cells("data/results/{dataset}/{classifier}.json"),
        descriptions=for_datasets("data/prepared/{dataset}.json"),
    output:
        tables=tables_of("selection"),
    log:
        "logs/tabulate.log",
    priority: 3
    threads: 1
    resources:
        mem_mb=memory(lambda size: 400 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP


rule selection_tables:
    """Evaluate every rule and run the rank tests, without figures."""
    input:
        STATUS_FILES,
        for_cells("data/curves/{dataset}/{classifier}.csv"),
        rules.tabulate.output.tables,


rule illustrate:
    input:
        recipe=step("selection.illustrate", seed=settings.seed),
    output:
        figures=figures_of("selection", shown.ILLUSTRATIONS),
        pdfs=pdfs(shown.ILLUSTRATIONS),
    log:
        "logs/illustrate.log",
    threads: 1
    resources:
        mem_mb=memory(lambda size: 600 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP


use rule illustrate as draw_summaries with:
    input:
        recipe=step("selection.draw_summaries", aliases=ALIASES),
        tables=rules.tabulate.output.tables,
    output:
        figures=figures_of("selection", shown.SUMMARY_FIGURES),
        pdfs=pdfs(shown.SUMMARY_FIGURES),
    log:
        "logs/draw_summaries.log",


RANK_FIGURES = shown.rank_figures(settings.cells(settings.all_datasets))


use rule illustrate as draw_ranks with:
    input:
        recipe=step("selection.draw_ranks", rankings=list(RANK_FIGURES.values())),
        ranks="reports/tables/ranks.csv",
        tests="reports/tables/rank_tests.csv",
    output:
        figures=all_captioned(dict.fromkeys(RANK_FIGURES, shown.RANKS_FIGURE.text), "Ranks"),
        pdfs=pdfs(RANK_FIGURES),
    log:
        "logs/draw_ranks.log",


def by_classifier(pattern, classifiers):
    return expand(pattern, classifier=classifiers, allow_missing=True)


def cell_figures(kind, classifiers):
    paths = by_classifier(f"figures/{kind}/{{dataset}}/{{classifier}}.png", classifiers)
    captions = dict.fromkeys(paths, shown.CELL_FIGURES[kind].text)
    return all_captioned(captions, "Datasets and classifiers")


# One job draws all of a dataset's classifiers, since Matplotlib takes a second to start.
TRAINED = [name for name in settings.all_datasets if name not in settings.custom_posteriors]
for suffix, datasets, classifiers in (
    ("", TRAINED, settings.all_classifiers),
    ("_external", settings.custom_posteriors, [EXTERNAL]),
):
    drawn = {kind: cell_figures(kind, classifiers) for kind in shown.CELL_FIGURES}

    rule:
        name:
            f"draw_coverage{suffix}"
        input:
            recipe=step("selection.draw_coverage"),
            results=by_classifier(rules.evaluate.output.result, classifiers),
        output:
            paper_rules=drawn["coverage"],
            later_rules=drawn["later_rules"],
            pdfs=pdfs(drawn["coverage"] + drawn["later_rules"]),
        log:
            "logs/draw_coverage/{dataset}.log",
        wildcard_constraints:
            dataset=one_of(datasets),
        threads: 1
        resources:
            mem_mb=memory(lambda size: 500 + 20 * size.input_bytes),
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
            mem_mb=memory(lambda size: 400 + 4 * size.input_bytes),
        params:
            files,
        shell:
            RUN_STEP


rule selection:
    """The first study alone: its tables and figures."""
    input:
        rules.selection_tables.input,
        lambda wildcards: figure_files(["selection"], wildcards),
