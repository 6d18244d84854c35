# The report, with its verdicts, LaTeX tables and provenance.


rule write_report:
    input:
        recipe=step(
            "report.report",
            settings=settings.for_provenance(),
            watch=[
                PACKAGE / "study/report/templates",
                *sorted(PACKAGE.glob("study/reference/*.csv")),
            ],
        ),
        tables=STUDY_TABLES,
        figures=study_figures,
        statuses=STUDY_STATUS,
        descriptions=for_datasets("data/prepared/{dataset}.json") if settings.uses_datasets else [],
    output:
        page="reports/report.html",
        claims=captioned("reports/tables/claims.csv", "A verdict on each claim.", "Report"),
        origin="reports/provenance.json",
        latex_tables=[
            f"reports/latex/{name}.tex"
            for study in settings.studies
            for name in captions.LATEX_TABLES[study]
        ],
    log:
        "logs/report.log",
    threads: 1
    resources:
        mem_mb=1000,
    params:
        files,
    shell:
        RUN_STEP
