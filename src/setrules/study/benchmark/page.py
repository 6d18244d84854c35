"""The study's part of the report."""

from setrules.study.benchmark import advice, exhibits, names
from setrules.study.report.part import BASELINE_TERMS, Part, Run
from setrules.study.report.rules import Described, described_rules


def with_further_rules(run: Run) -> Described:
    """The run's rules, and those that only this study adds."""
    parameters = run.settings["rule_settings"]
    further = described_rules(
        {"name": name, "rule": name, "parameters": parameters.get(name, {})}
        for name in [names.REFERENCE, *run.settings["benchmark"]["more_rules"]]
        if name not in run.rules
    )
    return {**run.rules, **further}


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
        **BASELINE_TERMS,
        "recalibrate": "Correct the posteriors with a formula that is fitted to labelled rows.",
        "method": "A rule as the benchmark runs it. +auto recalibrates first, and +top always "
        "keeps the likeliest class.",
        "task": "One dataset, one model and one level of coverage.",
    },
    display_names={
        "prevalence": "Prevalence",
        "raps_tuned": "Tuned RAPS",
        "saps_tuned": "Tuned SAPS",
    },
    helpers={"advice": advice, "names": names, "with_further_rules": with_further_rules},
)
