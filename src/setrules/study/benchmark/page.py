"""The study's part of the report."""

from setrules.study.benchmark import advice, exhibits, names
from setrules.study.report.part import Part

PART = Part(
    sections={"benchmark": "The benchmark: which rule, and what before it?"},
    exhibits=lambda run: {
        "leaderboard": exhibits.leaderboard(run.tables),
        "benchmark_tests": exhibits.tests(run.tables),
        "even_coverage": exhibits.even_coverage(run.tables),
        "recalibration": exhibits.recalibration(run.tables),
        "recalibration_losses": exhibits.losses(run.tables),
    },
    findings=advice.findings,
    advice=advice.advice,
    own_findings=advice.own_findings,
    terms={
        "method": "A rule as the benchmark runs it. +auto recalibrates the posteriors first, and "
        "+top always keeps the likeliest class.",
        "task": "One dataset, one model and one level of coverage.",
    },
    helpers={"advice": advice, "names": names},
)
