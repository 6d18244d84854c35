"""The study's part of the report."""

import pandas as pd

from setrules.study.benchmark import advice, exhibits, names
from setrules.study.benchmark.standings import Standings
from setrules.study.report.part import BASELINE_TERMS, Exhibits, Part, Run
from setrules.study.report.rules import Described, described_rules


def rules_shown(run: Run) -> Described:
    """The rules of the methods that are shown. Some take part only in this study."""
    parameters = run.settings["rule_settings"]
    shown = run.tables["benchmark"]["rule"].unique()
    further = described_rules(
        {"name": name, "rule": name, "parameters": parameters.get(name, {})}
        for name in shown
        if name not in run.rules
    )
    rules = {**run.rules, **further}
    return {name: rules[name] for name in shown}


def shown_examples(run: Run) -> pd.DataFrame:
    """One model's rows. It prefers the user's data, then classes with names, then more rows."""

    def merit(rows: pd.DataFrame) -> tuple[bool, bool, int]:
        has_names = rows["set"].str.contains(r"[^\W\d]{3}").all()
        return rows["dataset"].iloc[0] in run.own("dataset"), has_names, len(rows)

    examples = run.tables["benchmark_examples"]
    by_model = [rows for _, rows in examples.groupby(["dataset", "classifier"], sort=False)]
    return max(by_model, key=merit, default=examples)


def all_exhibits(run: Run) -> Exhibits:
    tables = run.tables
    scopes = tables["benchmark_leaderboard"]["scope"].unique()
    tested = tables["benchmark_pairs"][["scope", "second"]].drop_duplicates().to_numpy()
    return {
        "leaderboard": {scope: exhibits.leaderboard(tables, scope) for scope in scopes},
        "benchmark_tests": {
            (scope, control): exhibits.tests(tables, scope, control) for scope, control in tested
        },
        "even_coverage": {scope: exhibits.even_coverage(tables, scope) for scope in scopes},
        "recalibration": exhibits.recalibration(tables),
        "recalibration_losses": exhibits.losses(tables),
        "by_model": dict(exhibits.of_each_model(tables)),
    }


PART = Part(
    sections={"datasets": "Results by dataset", "benchmark": "The benchmark in full"},
    folded=False,
    first_screen="first_screen",
    exhibits=all_exhibits,
    sources={
        "leaderboard": "benchmark_leaderboard",
        "benchmark_tests": "benchmark_pairs",
        "even_coverage": "benchmark_leaderboard",
        "recalibration": "benchmark_tasks",
        "recalibration_losses": "benchmark_tasks",
        "by_model": "benchmark",
    },
    findings=advice.findings,
    advice=advice.advice,
    own_findings=advice.own_findings,
    terms={
        **BASELINE_TERMS,
        "recalibrate": "Correct the posteriors with a formula that is fitted to labelled rows.",
        "method": "A rule as the benchmark runs it. +top always keeps the likeliest class. +auto "
        "recalibrates on a third of the labelled rows. +cross recalibrates on all of them, and "
        "has no proof of its coverage.",
        "task": "One dataset, one model and one level of coverage.",
    },
    helpers={
        "advice": advice,
        "names": names,
        "rules_shown": rules_shown,
        "standings": Standings,
        "shown_examples": shown_examples,
    },
)
