# The report, with its verdicts, LaTeX tables and provenance.

from setrules.study.classifiers.settings import DESCRIPTIONS
from setrules.study.report.rules import described_rules

STUDY_TABLES = [path for name in settings.studies for path in STUDIES[name].table_files]
STUDY_STATUS = status_files(settings.datasets_of_run)


def study_descriptions(wildcards):
    prepared = filter(settings.is_shared, available.among(settings.datasets_of_run))
    return expand("data/prepared/{dataset}.json", dataset=list(prepared))


def study_figures(wildcards):
    return figure_files(settings.studies, wildcards)


rule tables:
    """The studies' tables."""
    input:
        STUDY_STATUS,
        STUDY_TABLES,


rule figures:
    """The studies' figures."""
    input:
        STUDY_STATUS,
        study_figures,
        lambda wildcards: pdfs(study_figures(wildcards)),


rule write_report:
    input:
        recipe=step(
            "report.report",
            settings=settings.for_provenance(),
            rules=described_rules(settings.all_rules),
            version=DESCRIPTIONS,
            code=[
                f"setrules.study.{name}.{module}"
                for name in STUDIES
                for module in ("declaration", "page")
            ],
            watch=[
                *sorted(PACKAGE.glob("study/*/templates")),
                PACKAGE / "study/datasets/catalogue.toml",
                *sorted(PACKAGE.glob("study/printed/*.csv")),
            ],
        ),
        tables=STUDY_TABLES,
        figures=study_figures,
        statuses=STUDY_STATUS,
        descriptions=study_descriptions,
    output:
        page="reports/report.html",
        claims=captioned("reports/tables/claims.csv", "A verdict on each claim.", "Report"),
        summary="reports/summary.txt",
        origin="reports/provenance.json",
        latex_tables=[
            f"reports/latex/{name}.tex"
            for study in settings.studies
            for name in STUDIES[study].exhibits
        ],
    log:
        "logs/report.log",
    threads: 1
    resources:
        mem_mb=memory(lambda size: 500 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP
