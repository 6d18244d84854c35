"""The recommendation and its costs, in sentences that the run's tables decide."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from setrules.base.tables import where
from setrules.base.wording import counted, listed, number, p_is, percent, stated_percent
from setrules.study.benchmark.names import (
    ALL_LEVELS,
    ALPHA,
    CONTROLS,
    RECALIBRATED,
    RECALIBRATION,
    REFERENCE,
    SCOPES,
    TOP,
)
from setrules.study.report.part import Run
from setrules.study.report.verdicts import Tables

MIDDLE_SCOPE = list(SCOPES)[1]


def can_test(tables: Tables) -> bool:
    """Whether a method that wins on every dataset would pass the Holm-corrected test."""
    board = _board(tables)
    return len(board) > 0 and (len(board) - 1) * 2 * 0.5 ** board["datasets"].max() < ALPHA


def leader(tables: Tables) -> str:
    """The smallest sets over all levels. An empty set is always wrong, so none may gain by it."""
    return where(_board(tables), never_empty=True)["size_ratio"].idxmin()


def recommended(tables: Tables) -> str:
    """The simplest of the controls that the leader does not clearly beat, or else the leader."""
    best = leader(tables)
    return next((name for name in CONTROLS if not _clearly_beats(tables, best, name)), best)


def advice(run: Run) -> Iterator[tuple[str, str]]:
    if not can_test(tables := run.tables):
        return
    method = recommended(tables)
    variant = method.removesuffix(RECALIBRATED)
    rule = variant.removesuffix(TOP)
    options = ["--keep-top"] * (rule != variant)
    options += [f"--recalibrate {RECALIBRATION}"] * (variant != method)
    heading = f"Use the rule {rule}" + f" with {' '.join(options)}" * bool(options)
    sentences = [*_reasons(tables, method), *_costs(tables, method)]
    if rule == REFERENCE:
        first = "Recalibrate the posteriors, then keep" if variant != method else "Keep"
        sentences.insert(0, f"{first} the top class and every other above a threshold.")
    yield heading, " ".join(sentences)


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    board = _board(tables)
    if board.empty:
        yield "The benchmark", "It has no dataset with enough rows for a guaranteed coverage."
    elif not can_test(tables):
        best, datasets = leader(tables), counted(board["datasets"].max(), "dataset")
        gain = f", {against(board['size_ratio'][best])} than {REFERENCE}'s" * (best != REFERENCE)
        yield (
            "The benchmark",
            f"Among methods that never give an empty set, {best} has the smallest sets at a "
            f"guaranteed coverage{gain}. That rests on {datasets}, too few for a corrected test.",
        )
    else:
        yield from _where_recalibration_pays(where(tables["benchmark_tasks"], measured=True))
    if can_test(tables) and len(open_ended := where(board, never_empty=False)):
        method, best = recommended(tables), open_ended["size_ratio"].idxmin()
        ratio = board["size_ratio"][best] / board["size_ratio"][method]
        yield (
            "If an empty set will do",
            f"The best method that allows one is {best}. Its sets are {against(ratio)} than those "
            f"of {method}, and {percent(board['empty'][best])}% of them are empty.",
        )


def own_findings(run: Run) -> Iterator[tuple[str, str]]:
    for dataset in run.own("dataset"):
        yield f"Your dataset {dataset} in the benchmark", _on_dataset(run.tables, dataset)
    board = _board(run.tables)
    for rule in board.index.intersection(run.own("rule")):
        place = 1 + (board["size_ratio"] < board["size_ratio"][rule]).sum()
        yield (
            f"Your rule {rule} in the benchmark",
            f"At a guaranteed coverage its sets are {against(board['size_ratio'][rule])} than "
            f"{REFERENCE}'s, which is place {place} of {counted(len(board), 'method')}.",
        )


def short_of_level(tables: Tables) -> list[str]:
    """The methods whose mean coverage is below its level beyond noise."""
    board = where(tables["benchmark_leaderboard"], scope=tuple(SCOPES))
    return [f"{row.method} at {row.scope}" for row in board.itertuples() if row.surplus_high < 0]


def against(ratio: float) -> str:
    return f"{percent(abs(ratio - 1))}% {'larger' if ratio > 1 else 'smaller'}"


def _on_dataset(tables: Tables, dataset: str) -> str:
    """What a guarantee costs with the dataset's most accurate model."""
    tasks = where(tables["benchmark_tasks"], dataset=dataset, measured=True)
    if tasks.empty:
        return "It has too few rows for a guaranteed coverage."
    model = tasks.loc[tasks["accuracy"].idxmax(), "classifier"]
    own = where(tasks, classifier=model)
    which = f" with the most accurate classifier, {model}," * (len(own) < len(tasks))
    before, after = (listed(map(number, own[size])) for size in ("size", "recalibrated_size"))
    return (
        f"To guarantee {listed(map(stated_percent, own['level']))} coverage,{which} {REFERENCE} "
        f"needs a mean set size of {before}. After recalibration it needs {after}."
    )


def _where_recalibration_pays(tasks: pd.DataFrame) -> Iterator[tuple[str, str]]:
    logs = np.log(tasks["recalibrated_size"] / tasks["size"])
    ratios = np.exp(logs.groupby(tasks["source"]).mean()).sort_values(kind="stable")
    changes = listed(f"{against(ratio)} for {source}" for source, ratio in ratios.items())
    worst = tasks.loc[logs.idxmax()]
    yield (
        "Where recalibration pays",
        f"Over all levels, it makes the sets of {REFERENCE} {changes}. It does worst on "
        f"{worst['dataset']} at {stated_percent(worst['level'])}, with {worst['given_rows']:,} "
        "labelled rows.",
    )


def _board(tables: Tables, scope: str = ALL_LEVELS) -> pd.DataFrame:
    return where(tables["benchmark_leaderboard"], scope=scope).set_index("method")


def _pair(tables: Tables, first: str, second: str) -> pd.Series:
    return where(tables["benchmark_pairs"], scope=ALL_LEVELS, first=first, second=second).iloc[0]


def _clearly_beats(tables: Tables, method: str, control: str) -> bool:
    if method == control:
        return False
    pair = _pair(tables, method, control)
    return pair["p_wilcoxon_holm"] < ALPHA and pair["p_first_smaller"] > pair["p_equivalent"]


def _reasons(tables: Tables, method: str) -> Iterator[str]:
    board, best = where(_board(tables), never_empty=True), leader(tables)
    field = f"{len(board)} methods that never give an empty set"
    datasets = counted(board["datasets"].max(), "dataset")
    if best == method:
        yield f"At a guaranteed coverage on {datasets}, it has the smallest sets of {field}."
    else:
        pair = _pair(tables, best, method)
        yield (
            f"At a guaranteed coverage on {datasets}, none of {field} is clearly better: those of "
            f"the leader, {best}, are {against(pair['size_ratio'])} (Holm's "
            f"{p_is(pair['p_wilcoxon_holm'])}, practically equivalent with probability "
            f"{pair['p_equivalent']:.2f})."
        )
    if method != REFERENCE:
        own = where(tables["benchmark_leaderboard"], method=method, scope=tuple(SCOPES))
        gains = listed(f"{against(row.size_ratio)} at {row.scope}" for row in own.itertuples())
        p = _pair(tables, method, REFERENCE)["p_wilcoxon_holm"]
        yield f"Against plain {REFERENCE} its sets are {gains} (over all levels, Holm's {p_is(p)})."
        tests = where(
            tables["benchmark_pairs"], first=method, second=REFERENCE, scope=tuple(SCOPES)
        )
        if unsure := tests["scope"][tests["p_wilcoxon_holm"] >= ALPHA].tolist():
            yield f"At {listed(unsure)} alone, the gap is not significant."


def _costs(tables: Tables, method: str) -> Iterator[str]:
    if method != REFERENCE:
        sizes = tables["benchmark"].set_index(["method", "dataset", "classifier", "level"])
        ratios = sizes["mean_size"][method] / sizes["mean_size"][REFERENCE]
        if larger := (ratios > 1).sum():
            yield (
                f"The cost: its sets are larger in {larger} of {len(ratios)} tasks, by "
                f"{percent(ratios.max() - 1, 0)}% at worst."
            )
    if len(board := _board(tables, MIDDLE_SCOPE)):
        hard, level = board["hard_coverage"], SCOPES[MIDDLE_SCOPE]
        text = f"At {MIDDLE_SCOPE} it covers {percent(hard[method])}% of the hardest fifth of rows"
        # The cheapest method that makes up half of the shortfall.
        fairer = board["size_ratio"][hard >= (hard[method] + level) / 2]
        if hard[method] < level and len(fairer):
            ratio = fairer.min() / board["size_ratio"][method]
            other = fairer.idxmin()
            text += f"; {other} covers {percent(hard[other])}%, with sets {against(ratio)}"
        yield f"{text}."
