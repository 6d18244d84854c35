"""The study's share of the report's opening: sentences that the run's tables decide."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from setrules.base.tables import where
from setrules.base.wording import counted, listed, number, p_is, percent
from setrules.study.report.part import Run
from setrules.study.report.rules import Described
from setrules.study.report.verdicts import Tables
from setrules.study.selection import leads, names
from setrules.study.selection.components import components_note, on_components
from setrules.study.selection.leads import ALPHA, FEWEST_DATASETS
from setrules.study.selection.names import ALL, DATASET_MEANS, FIXED_RULES, QUALITY_SIZE
from setrules.study.selection.views import agreeing_cells, by_cell, gains_over_ha, ranks_of

_READINGS_AHEAD = (
    "Neither reading is significantly better than ha.",
    "Only one reading is significantly better than ha.",
    "Both readings are significantly better than ha.",
)
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "last")


def recommendation(tables: Tables, rules: Described) -> tuple[str, str] | None:
    """The rule to use if only posteriors are at hand, and why.

    `ha` is the simplest rule and is optimal for true posteriors. Another takes its place only by
    leading it in a signed-rank test on the datasets' means or, with too few datasets for
    that, by a paired interval in most cells.
    """
    scope = {"source": "extended", "classifier": DATASET_MEANS}
    areas = where(tables["ranks"], **scope).set_index("rule")["mean_area"]
    areas = areas[[name for name in areas.index if not rules[name]["needs_features"]]]
    if len(areas) < 2:
        return None
    datasets = where(tables["rank_tests"], **scope)["datasets"].iloc[0]
    rival = areas.drop("ha", errors="ignore").idxmax()
    if "ha" not in areas:
        return rival, (
            "Of this run's rules that need only posteriors, it has the largest mean held-out "
            f"area, {percent(areas[rival])}%."
        )
    lead = areas[rival] - areas["ha"]
    measured = (
        f"Over {counted(datasets, 'dataset')}, the mean held-out area is "
        f"{percent(areas['ha'], 2)}% for ha and {percent(areas[rival], 2)}% for {rival}, the "
        f"best of the {counted(len(areas) - 1, 'other rule')} that need only posteriors."
    )
    if datasets < FEWEST_DATASETS:
        cells = where(tables["intervals"], protocol="heldout", area="nauc", rule=rival)
        ahead = cells["difference_low"].dropna() > 0
        caveat = (
            f"These are too few datasets to test the gap. By its 95% interval, {rival} is ahead "
            f"in {ahead.sum()} of {counted(len(ahead), 'cell')}."
        )
        return rival if lead > 0 and ahead.mean() > 0.5 else "ha", f"{measured} {caveat}"
    p = where(tables["against_ha"], second=rival, **scope)["p_wilcoxon"].iloc[0]
    if p >= ALPHA:
        return "ha", f"{measured} That gap is not significant ({p_is(p)}), and ha needs no tuning."
    best = rival if lead > 0 else "ha"
    return best, f"{measured} That gap is significant ({p_is(p)}, unadjusted)."


def advice(run: Run) -> Iterator[tuple[str, str]]:
    if found := recommendation(run.tables, run.rules):
        rule, reason = found
        how = "Keep the top class, and every other class whose probability exceeds a threshold. "
        yield f"Use the rule {rule}", how + reason if rule == "ha" else reason


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield from _pe_star(leads.pe_star_leads(tables))
    yield from _first_paper(tables, settings["rule_settings"]["pe_star"]["infeasible"])
    yield from _local_rule(tables, settings)


def _first_paper(tables: Tables, reading: str) -> Iterator[tuple[str, str]]:
    if len(agrees := agreeing_cells(tables["table2"])):
        sentence = f"We match it in {agrees.sum()} of {counted(len(agrees), 'cell')}, PE* aside."
        yield "The paper's table of areas", sentence
    ranks = {s: ranks_of(tables["ranks"], s, ALL) for s in ("printed", "paper")}
    if any(set(own.index) != set(names.TABLE_2_RULES) for own in ranks.values()):
        return
    star, ha = ([_place(own, rule) for own in ranks.values()] for rule in ("pe_star", "ha"))
    yield (
        "Its ranking of seven rules",
        f"In print PE* is {star[0]} and ha {ha[0]}. When we repeat the paper's test, with the "
        f"reading “{reading}”, PE* is {star[1]} and ha {ha[1]}.{_largest_move(tables['stages'])}",
    )


def _pe_star(readings: pd.DataFrame) -> Iterator[tuple[str, str]]:
    if readings.empty:
        return
    if len(readings.index.unique("dataset")) < FEWEST_DATASETS:
        conclusion = "These are too few datasets to test whether it is better."
    else:
        wins = sum(leads.is_lead(readings[name]) is True for name in readings)
        conclusion = _READINGS_AHEAD[wins]
    measured = listed(f"{leads.tested_lead(readings[name])} under “{name}”" for name in readings)
    yield (
        "Le Capitaine's rule PE*",
        f"The paper leaves one step open, which we read in two ways. {conclusion} On held-out "
        f"rows the area minus ha's, in points, is {measured}.",
    )


def _place(mean_ranks: pd.Series, rule: str) -> str:
    return _PLACES[int((mean_ranks < mean_ranks[rule]).sum())]


def _largest_move(stages: pd.DataFrame) -> str:
    ranks = where(stages, rule="ha").set_index("change")["mean_rank"]
    moves = ranks.diff().abs()
    if not moves.max() > 0:
        return ""
    change = moves.idxmax()
    return (
        f" Of our changes to that test, “{change}” moves ha most: from a mean rank of "
        f"{number(ranks.shift()[change])} to {number(ranks[change])}, where 1 is best."
    )


def _local_rule(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    gains = gains_over_ha(tables["operating_points"])
    if "local" not in gains:
        return
    gain = gains["local"]
    mean, median = (percent(x, signed=True) for x in (gain.mean(), gain.median()))
    text = (
        "The rule local blends the posteriors with a vote of the nearest training rows. With sets "
        f"of mean size {QUALITY_SIZE:g}, it changes ha's coverage by {median} points in the median "
        f"cell and {mean} on average (better in {sum(gain > 0)} of {counted(len(gain), 'cell')})."
    )
    reduced = on_components(tables, settings)
    text = f"{text} {components_note(reduced)}".strip()
    if 0 < len(rest := gain[~gain.index.isin(reduced)]) < len(gain):
        text += f" Without those cells the mean is {percent(rest.mean(), signed=True)}."
    yield "Using the neighbours", text


def grid_shortfall(tables: Tables) -> tuple[float, float]:
    """The mean and the largest distance from the grid's area to the exact one, for fixed rules."""
    paper = where(tables["nauc"], protocol="paper")
    gaps = (by_cell(paper, "nauc", FIXED_RULES) - by_cell(paper, "nauc_grid", FIXED_RULES)).abs()
    return gaps.mean().mean(), gaps.max().max()


def cells_without_errors(tables: Tables) -> list[str]:
    perfect = where(tables["nauc"], accuracy=1).groupby(["dataset", "classifier", "protocol"])
    return ["{} with {} ({})".format(*key) for key in perfect.groups]
