# The report, with its verdicts, LaTeX tables and provenance.


include: "../functions/report.smk"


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


use rule run_step as write_report with:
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
                PACKAGE / "study/published/results.zip",
                *sorted(PACKAGE.glob("study/printed/*.csv")),
            ],
        ),
        tables=STUDY_TABLES,
        figures=study_figures,
        statuses=STUDY_STATUS,
        descriptions=study_descriptions,
    output:
        page="<reports>/report.html",
        claims=captioned("<reports>/tables/claims.csv", "A verdict on each claim.", "Report"),
        summary="<reports>/summary.txt",
        origin="<reports>/provenance.json",
        latex_tables=[
            f"<reports>/latex/{name}.tex"
            for study in settings.studies
            for name in STUDIES[study].exhibits
        ],
    log:
        "<logs>/report.log",
