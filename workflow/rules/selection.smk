# The study of Le Capitaine (2014): every decision rule on every dataset and classifier.

from setrules.study.selection.names import LEARNED_RULES, PROTOCOLS

SELECTION_TABLES = table_paths(captions.SELECTION_TABLES)
LEARNED = [name for name in LEARNED_RULES if name in settings.rules]
NEIGHBOURS = "data/neighbours/{dataset}/{protocol}.npz" if set(LEARNED) - {"pe"} else []


def by_protocol(pattern):
    return expand(pattern, protocol=PROTOCOLS, allow_missing=True)


rule learn:
    input:
        recipe=step(
            "selection.learn",
            rules=LEARNED,
            thresholds=settings.thresholds,
            pe_star=settings.rule_settings.pe_star.model_dump(),
        ),
        posteriors=by_protocol("data/posteriors/{dataset}/{classifier}/{protocol}.npz"),
        neighbours=by_protocol(NEIGHBOURS),
    output:
        learned=by_protocol("data/learned/{dataset}/{classifier}/{protocol}.npz"),
    log:
        "logs/learn/{dataset}/{classifier}.log",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        files,
    shell:
        RUN_STEP


rule evaluate:
    input:
        recipe=step(
            "selection.evaluate",
            code=settings.custom_rules,
            parameters=settings.rule_settings.model_dump(exclude={"pe_star"}),
            **settings.model_dump(
                include={"rules", "thresholds", "bootstrap", "guarantee", "seed"}
            ),
        ),
        posteriors=by_protocol("data/posteriors/{dataset}/{classifier}/{protocol}.npz"),
        learned=rules.learn.output.learned,
    output:
        result="data/results/{dataset}/{classifier}.json",
        curves="data/curves/{dataset}/{classifier}.csv",
    log:
        "logs/evaluate/{dataset}/{classifier}.log",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        files,
    shell:
        RUN_STEP


rule tabulate:
    input:
        recipe=step(
            "selection.tabulate",
            watch=[PACKAGE / "study/reference/le-capitaine-table2.csv"],
            version=available_cells,
        ),
        results=for_cells("data/results/{dataset}/{classifier}.json"),
        descriptions=for_datasets("data/prepared/{dataset}.json"),
    output:
        tables=all_captioned(SELECTION_TABLES, "Selection"),
    log:
        "logs/tabulate.log",
    priority: 3
    threads: 1
    resources:
        mem_mb=700,
    params:
        files,
    shell:
        RUN_STEP


rule selection_tables:
    """Evaluate every rule and run the rank tests, without figures."""
    input:
        STATUS_FILES,
        for_cells("data/curves/{dataset}/{classifier}.csv"),
        list(SELECTION_TABLES),
