"""The study's share of the report's opening: sentences that the run's tables decide."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from setrules.base.tables import where
from setrules.base.wording import counted, number, p_is, percent
from setrules.study.report.rules import Described
from setrules.study.report.verdicts import Tables
from setrules.study.selection import names
from setrules.study.selection.claims_findings import ALPHA
from setrules.study.selection.claims_printed import agreeing_cells
from setrules.study.selection.names import ALL, DATASET_MEANS, FIXED_RULES, QUALITY_SIZE
from setrules.study.selection.views import by_cell, gains_over_ha, ranks_of

_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "last")
_FEWEST_DATASETS = 6  # with fewer, a signed-rank test cannot reach 5%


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
    if datasets < _FEWEST_DATASETS:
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


def findings(tables: Tables, settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield from _first_paper(tables)
    yield from _local_rule(gains_over_ha(tables["operating_points"]))


def _first_paper(tables: Tables) -> Iterator[tuple[str, str]]:
    if len(agrees := agreeing_cells(tables["table2"])):
        sentence = f"{agrees.sum()} of {counted(len(agrees), 'cell')} match it, PE* aside."
        yield "Le Capitaine's table of areas", sentence
    ranks = {s: ranks_of(tables["ranks"], s, ALL) for s in ("printed", "paper", "heldout")}
    if any(set(own.index) != set(names.TABLE_2_RULES) for own in ranks.values()):
        return
    star, ha = ({s: _place(own, rule) for s, own in ranks.items()} for rule in ("pe_star", "ha"))
    yield (
        "Its ranking of seven rules",
        f"PE* is {star['printed']} in print, {star['paper']} in our reconstruction, and "
        f"{star['heldout']} on held-out rows. Ha's rule is {ha['printed']}, {ha['paper']} and "
        f"{ha['heldout']}.{_largest_move(tables['stages'])}",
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
        f" The change that moves ha most is “{change}”: from a mean rank of "
        f"{number(ranks.shift()[change])} to {number(ranks[change])}, where 1 is best."
    )


def _local_rule(gains: pd.DataFrame) -> Iterator[tuple[str, str]]:
    if "local" not in gains:
        return
    gain = gains["local"]
    sentence = (
        f"At a mean size of {QUALITY_SIZE:g}, the rule local changes coverage by "
        f"{percent(gain.mean(), signed=True)} points against ha (better in {sum(gain > 0)} of "
        f"{counted(len(gain), 'cell')}, worse in {sum(gain < 0)})"
    )
    if len(means := gain.groupby("classifier").mean()) > 1:
        sentence += (
            f": from {percent(means.max(), signed=True)} with {means.idxmax()} to "
            f"{percent(means.min(), signed=True)} with {means.idxmin()}"
        )
    yield "If you can use the nearest training rows", f"{sentence}."


def grid_shortfall(tables: Tables) -> tuple[float, float]:
    """The mean and the largest distance from the grid's area to the exact one, for fixed rules."""
    paper = where(tables["nauc"], protocol="paper")
    gaps = (by_cell(paper, "nauc", FIXED_RULES) - by_cell(paper, "nauc_grid", FIXED_RULES)).abs()
    return gaps.mean().mean(), gaps.max().max()


def cells_without_errors(tables: Tables) -> list[str]:
    perfect = where(tables["nauc"], accuracy=1).groupby(["dataset", "classifier", "protocol"])
    return ["{} with {} ({})".format(*key) for key in perfect.groups]
