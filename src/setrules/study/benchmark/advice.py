"""The recommendations and their costs, in sentences that the run's tables decide."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from setrules.base.tables import where
from setrules.base.wording import counted, listed, number, p_is, percent, stated_percent
from setrules.study.benchmark.names import (
    ALL_LEVELS,
    ALPHA,
    RECALIBRATED,
    RECALIBRATION,
    REFERENCE,
    TOP,
)
from setrules.study.benchmark.standings import Standings
from setrules.study.report.part import Run
from setrules.study.report.verdicts import Tables

Sentences = Iterator[tuple[str, str]]  # each under a heading


def advice(run: Run) -> Sentences:
    """One recommendation for those who need a proof of coverage, and one for those who do not.

    With too few datasets for a test it recommends nothing, and only gives two results.
    """
    standings = Standings(run.tables)
    for proven in _kinds(standings):
        method = standings.recommended(proven)
        if not standings.can_test:
            method = standings.untested(proven)
            heading = f"{'With' if proven else 'Without'} a proof of coverage"
        elif proven:
            heading = f"{_command(standings, method)} for a proven coverage"
        elif _gains_without_proof(standings):
            heading = f"{_command(standings, method)} if you need no proof"
        else:
            heading = "Cross-fitting, which has no proof, gains nothing here"
        yield heading, f"{_gain(standings, method)} {_coverages(standings, method)}"


def findings(tables: Tables, settings: Mapping[str, Any]) -> Sentences:
    standings = Standings(tables)
    if standings.board().empty:
        yield "The benchmark", "It has no dataset with enough rows for a guaranteed coverage."
    elif not standings.can_test:
        yield "The benchmark", _leaders(standings)
    else:
        yield "What that costs", " ".join(_costs(standings))
        yield "Why these", " ".join(_reasons(standings))
        yield from _if_empty_will_do(standings)
        if shows_recalibration(tables):
            yield "Where recalibration pays", _where_recalibration_pays(tables)


def own_findings(run: Run) -> Sentences:
    for dataset in run.own("dataset"):
        yield f"Your dataset {dataset} in the benchmark", _on_dataset(run.tables, dataset)
    standings = Standings(run.tables)
    for rule in where(standings.board(), own=True)["rule"].unique():
        yield f"Your rule {rule} in the benchmark", " ".join(_own_rule(standings, rule))


def shows_recalibration(tables: Tables) -> bool:
    return {REFERENCE, REFERENCE + RECALIBRATED} <= set(tables["benchmark"]["method"])


def exact_cuts(tables: Tables) -> str:
    """How often ties or rounding made the default cut the exact one, and for which rules."""
    results = where(tables["benchmark"], proven=True)  # cross-fitting always cuts exactly
    affected = results[results["exact_cuts"] > 0]
    fits = results["repeats"].sum()
    text = f"That happened in {affected['exact_cuts'].sum():,} of {fits:,} fits with a proof"
    if affected.empty:
        return f"{text}."
    tasks = affected.drop_duplicates(["dataset", "classifier", "level", "rule"])["rule"]
    counts = tasks.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    return f"{text}. Tasks affected, by rule: {listed(f'{x} {n}' for x, n in counts.items())}."


def options_of(method: pd.Series) -> list[str]:
    """The options of `setrules fit` that turn a rule into this row of the leaderboard."""
    options = []
    if str(method.name).removeprefix(method["rule"]).startswith(TOP):
        options.append("--keep-top")
    if not method["proven"]:
        options.append("--cross-fit")
    elif method["recalibrated"]:
        options.append(f"--recalibrate {RECALIBRATION}")
    return options


def against(ratio: float) -> str:
    return f"{percent(abs(ratio - 1))}% {'larger' if ratio > 1 else 'smaller'}"


def _kinds(standings: Standings) -> list[bool]:
    """The values of `proven` that some method has."""
    return [proven for proven in (True, False) if len(standings.field(proven))]


def _command(standings: Standings, method: str) -> str:
    row = standings.board().loc[method]
    options = options_of(row)
    if not options:
        return f"Use the rule {row['rule']}"
    return f"Use the rule {row['rule']} with {' '.join(options)}"


def _gains_without_proof(standings: Standings) -> bool:
    if standings.field(proven=True).empty:
        return True
    sizes = standings.board()["size_ratio"]
    return sizes[standings.recommended(False)] < sizes[standings.recommended(True)]


def _gain(standings: Standings, method: str) -> str:
    if method == standings.control and not standings.can_test:
        return f"The control, {method}, leads."
    if method == standings.control:
        return f"No method has clearly smaller sets than the control, {method}."
    return f"The sets of {method} are {_against_control(standings, method)}."


def _against_control(standings: Standings, method: str) -> str:
    row = standings.board().loc[method]
    text = f"{against(row['size_ratio'])} than {standings.control}'s"
    if np.isnan(row["size_ratio_low"]):
        return text
    ends = (percent(row[end] - 1, signed=True) for end in ("size_ratio_low", "size_ratio_high"))
    return f"{text} (95% interval {' to '.join(ends)}%)"


def _coverages(standings: Standings, method: str) -> str:
    measured = (percent(standings.board(scope)["coverage"][method]) for scope in standings.levels)
    asked = (scope.removesuffix("%") for scope in standings.levels)
    return f"It covers {listed(measured)}% for {listed(asked)}%."


def _leaders(standings: Standings) -> str:
    """What can be said where there are too few datasets for a test."""
    sentences = []
    for proven in _kinds(standings):
        leader = standings.leader(proven)
        text = f"{'With' if proven else 'Without'} a proof of coverage, {leader} leads"
        if leader != standings.control:
            ratio = standings.board()["size_ratio"][leader]
            text += f", with sets {against(ratio)} than {standings.control}'s"
        sentences.append(f"{text}.")
    datasets = counted(standings.datasets, "dataset")
    return f"{' '.join(sentences)} That rests on {datasets}, too few for a corrected test."


def _costs(standings: Standings) -> Iterator[str]:
    methods = [standings.recommended(proven) for proven in _kinds(standings)]
    for method in methods:
        row = standings.board().loc[method]
        if row["tasks_larger"]:
            yield (
                f"{method} has larger sets than {standings.control} in {row['tasks_larger']} of "
                f"{row['tasks']} tasks, {row['tasks_lost']} of them beyond noise, and by "
                f"{percent(row['worst_ratio'] - 1)}% at worst."
            )
    yield _hard_rows(standings, methods[0])


def _hard_rows(standings: Standings, method: str) -> str:
    scope = standings.middle_level
    board = standings.board(scope)
    hard = board["hard_coverage"]
    text = f"At {scope}, {method} covers {percent(hard[method])}% of the hardest fifth of rows"
    level = board["coverage"][method] - board["surplus"][method]
    # The cheapest method with a proof that makes up half of the shortfall.
    fairer = board["size_ratio"][board["proven"] & (hard >= (hard[method] + level) / 2)]
    if hard[method] < level and len(fairer):
        other = fairer.idxmin()
        ratio = fairer[other] / board["size_ratio"][method]
        text += f"; {other} covers {percent(hard[other])}%, with sets {against(ratio)}"
    return f"{text}."


def _reasons(standings: Standings) -> Iterator[str]:
    for proven in _kinds(standings):
        method = standings.recommended(proven)
        leader = standings.leader(proven)
        field = standings.field(proven)
        rivals = f"{counted(len(field), 'method')} {'with' if proven else 'without'} a proof"
        if field["never_empty"].all():
            rivals += " that never give an empty set"
        if leader == method:
            yield f"Of the {rivals}, {method} has the smallest sets."
        else:
            pair = standings.pair(leader, method)
            yield (
                f"Of the {rivals}, none clearly beats {method}: the sets of the leader, {leader}, "
                f"are {against(pair['size_ratio'])} (Holm's {p_is(pair['p_wilcoxon_holm'])})."
            )
        if method != standings.control:
            yield _significance(standings, method)


def _significance(standings: Standings, method: str) -> str:
    p_values = {
        scope: standings.pair(method, standings.control, scope)["p_wilcoxon_holm"]
        for scope in [*standings.levels, ALL_LEVELS]
    }
    text = f"Against {standings.control}, over all levels, Holm's {p_is(p_values[ALL_LEVELS])}."
    unsure = [scope for scope in standings.levels if p_values[scope] >= ALPHA]
    if unsure:
        text += f" At {listed(unsure)} alone, the gap is not significant."
    return text


def _if_empty_will_do(standings: Standings) -> Sentences:
    board = standings.board()
    can_be_empty = where(board, never_empty=False, proven=True)
    if can_be_empty.empty or not standings.field(proven=True)["never_empty"].all():
        return
    best = can_be_empty.index[0]
    method = standings.recommended(proven=True)
    ratio = board["size_ratio"][best] / board["size_ratio"][method]
    yield (
        "If an empty set will do",
        f"The best method with a proof that allows one is {best}. Its sets are {against(ratio)} "
        f"than those of {method}, and {percent(board['empty'][best])}% of them are empty.",
    )


def _where_recalibration_pays(tables: Tables) -> str:
    tasks = where(tables["benchmark_tasks"], measured=True)
    logs = np.log(tasks["size_ratio"]).groupby(tasks["source"]).mean()
    ratios = np.exp(logs).sort_values(kind="stable")
    changes = listed(f"{against(ratio)} for {source}" for source, ratio in ratios.items())
    return f"Over all levels, it makes the sets of {REFERENCE} {changes}."


def _own_rule(standings: Standings, rule: str) -> Iterator[str]:
    """Its best form beside the control, and beside the best of the other rules."""
    board = standings.board()
    proven = where(board, rule=rule)["proven"].any()
    alike = where(board, proven=proven)
    best = where(alike, rule=rule).index[0]
    kind = "with a proof" if proven else "without a proof"
    if best == standings.control:
        yield f"Its best form {kind}, {best}, is the control."
    else:
        yield f"Its best form {kind}, {best}, has sets {_against_control(standings, best)}."
    if not board["never_empty"][best]:
        yield f"{percent(board['empty'][best])}% of them are empty."
    place = 1 + (alike["size_ratio"] < alike["size_ratio"][best] - 1e-9).sum()
    yield f"That is place {place} of {counted(len(alike), 'method')}."
    others = alike[alike["rule"] != rule]
    if len(others) and others.index[0] != standings.control:
        ratio = others["size_ratio"].iloc[0]
        yield (
            f"The best of another rule is {others.index[0]}, with sets {against(ratio)} than "
            f"{standings.control}'s."
        )


def _on_dataset(tables: Tables, dataset: str) -> str:
    """What a guarantee costs with the dataset's most accurate model."""
    tasks = where(tables["benchmark_tasks"], dataset=dataset, measured=True)
    if tasks.empty:
        return "It has too few rows for a guaranteed coverage."
    model = tasks.loc[tasks["accuracy"].idxmax(), "classifier"]
    of_model = where(tasks, classifier=model)
    text = f"To guarantee {listed(map(stated_percent, of_model['level']))} coverage,"
    if len(of_model) < len(tasks):
        text += f" with the most accurate classifier, {model},"
    return (
        f"{text} {REFERENCE} needs a mean set size of {_sizes(of_model['size'])}. After "
        f"recalibration it needs {_sizes(of_model['recalibrated_size'])}."
    )


def _sizes(sizes: pd.Series) -> str:
    return listed(map(number, sizes))
