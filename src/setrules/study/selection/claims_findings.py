"""Conclusions of Le Capitaine 2014, tested on our own results."""

from itertools import pairwise

import numpy as np
import pandas as pd

from setrules.base.intervals import mean_interval
from setrules.base.tables import where
from setrules.base.wording import counted, listed, number, p_is, percent
from setrules.study.report.verdicts import Claims, Finding, Tables, graded, require, verdict
from setrules.study.selection import names
from setrules.study.selection.names import ALL, DATASET_MEANS, FIXED_RULES, TABLE_2_CLASSIFIERS
from setrules.study.selection.views import by_cell, ranks_of

CLAIMS = Claims(names.PAPER, needs=("datasets", "nauc", "ranks", "rank_tests", "pairwise"))
ALPHA = 0.05
_CLOSE_GROUP = ("vehicle", "segment", "letter", "satimage")
_OVERLAPPING_GROUP = ("vowel", "shuttle", "usps", "mnist", "dna")


def _paper_areas(tables: Tables) -> pd.DataFrame:
    rows = where(tables["nauc"], protocol="paper", classifier=TABLE_2_CLASSIFIERS)
    areas = by_cell(rows, "nauc_grid", names.TABLE_2_RULES)
    require(len(areas), "one of nb, qb, mlp and svm, with at least one error")
    require(areas.shape[1] == len(names.TABLE_2_RULES), "all seven rules of Table 2")
    return areas


def _paper_ranks(tables: Tables) -> pd.DataFrame:
    """Mean ranks, with a row for each of the paper's classifiers in this run."""
    areas = _paper_areas(tables)
    require(len(areas.index.unique("dataset")) > 1, "at least two datasets")
    classifiers = areas.index.unique("classifier")
    return pd.DataFrame({c: ranks_of(tables["ranks"], "paper", c) for c in classifiers}).T


def _without_test_part(tables: Tables) -> list[str]:
    return list(where(tables["datasets"], testing=0)["dataset"])


def _tests(tables: Tables, source: str) -> pd.DataFrame:
    tests = where(tables["rank_tests"], source=source).dropna(subset="p")
    require(len(tests), "at least two datasets and two rules")
    return tests.set_index("classifier")


def _within_noise(what: str, differences: pd.Series) -> str:
    """A caveat for a verdict that turns on the sign of these paired differences' mean."""
    _, low, high = mean_interval(differences.dropna())
    return f" {what} is within noise: its 95% interval holds 0." if low <= 0 <= high else ""


@CLAIMS.add(
    "Section 5.3",
    "The rules differ, for each classifier and over all.",
    "Reproduced if every test rejects at 5% under the paper's protocol; partly if half do.",
)
def rules_differ(tables: Tables) -> Finding:
    scopes = [*_paper_ranks(tables).index, ALL]
    p = _tests(tables, "paper")["p"].reindex(scopes).dropna()
    return Finding(
        graded((p < ALPHA).mean()),
        f"The Iman-Davenport test rejects in {(p < ALPHA).sum()} of {counted(len(p), 'test')}; "
        f"the weakest has {p_is(p.max())}.",
    )


@CLAIMS.add(
    "Section 5.3",
    "PE and PE* have the two best mean ranks for every classifier.",
    "Each of the two rules, with each classifier, must rank ahead of all fixed rules under "
    "the paper's protocol. Reproduced if all these cases hold; partly if half do.",
)
def proposed_rules_lead(tables: Tables) -> Finding:
    ranks = _paper_ranks(tables)
    leads = ranks[["pe", "pe_star"]].lt(ranks[list(FIXED_RULES)].min(axis=1), axis=0)
    return Finding(
        graded(leads.to_numpy().mean()),
        f"Under the paper's protocol PE ranks ahead of all five fixed rules for "
        f"{leads['pe'].sum()} of {counted(len(leads), 'classifier')}, with its λ chosen on the "
        f"scored rows. PE* does so for {leads['pe_star'].sum()}.",
    )


@CLAIMS.add(
    "Section 5.3",
    "PE* is significantly better than each fixed rule, for every classifier.",
    "Reproduced if every gap reaches the Bonferroni-Dunn CD under the paper's protocol; "
    "partly if half do.",
)
def pe_star_beats_fixed_rules(tables: Tables) -> Finding:
    ranks = _paper_ranks(tables)
    cds = _tests(tables, "paper")["cd"].reindex(ranks.index)
    # At best PE* has rank 1, and the five fixed rules have a mean rank of 5.
    require((cds <= 4).any(), "more datasets, as PE* could not lead all five rules by the CD")
    wins = ranks[list(FIXED_RULES)].sub(ranks["pe_star"], axis=0).ge(cds, axis=0).to_numpy()
    return Finding(
        graded(wins.mean()),
        f"PE* leads by the critical difference in {wins.sum()} of {wins.size} comparisons. "
        f"Its mean rank is {number(ranks['pe_star'].min())} to {number(ranks['pe_star'].max())}.",
    )


@CLAIMS.add(
    "Section 5.3",
    "Over all classifiers, PE* is significantly better than PE.",
    "Reproduced if it leads by the CD under the paper's protocol; partly if it leads.",
)
def pe_star_beats_pe(tables: Tables) -> Finding:
    _paper_ranks(tables)
    ranks, cd = ranks_of(tables["ranks"], "paper", ALL), _tests(tables, "paper").loc[ALL, "cd"]
    gap = ranks["pe"] - ranks["pe_star"]
    evidence = (
        f"Over all cells PE* has mean rank {number(ranks['pe_star'])} and PE "
        f"{number(ranks['pe'])}; the critical difference is {number(cd)}."
    )
    by_cells = _paper_areas(tables).round(12).rank(axis=1, ascending=False)["pe_star"]
    on_training_rows = by_cells.index.isin(_without_test_part(tables), level="dataset")
    if 0 < on_training_rows.sum() < len(by_cells):
        evidence += (
            f" PE*'s rank is {number(by_cells[on_training_rows].mean())} in the cells scored on "
            "their training rows, where it reads each row's own label, and "
            f"{number(by_cells[~on_training_rows].mean())} in the others."
        )
    return Finding(verdict(gap >= cd, partly=gap > 0), evidence)


@CLAIMS.add(
    "Section 5.3",
    "The proposed rules are better than Ha's (tested here on held-out rows).",
    "Reproduced if both PE and PE* lead in exact area, by a signed-rank test at 5% on the "
    "datasets' means; partly if one does.",
)
def advantage_holds_out(tables: Tables) -> Finding:
    _tests(tables, "heldout")
    pairs = where(tables["pairwise"], source="heldout", classifier=DATASET_MEANS)
    results, shown = [], []
    for rule in ("pe", "pe_star"):
        pair = where(pairs, first=(rule, "ha"), second=(rule, "ha"))
        require(len(pair), "the rules ha, pe and pe_star")
        row = pair.iloc[0]
        lead = row["mean_difference"] * (1 if row["first"] == rule else -1)
        shown.append(lead > 0 and row["p_wilcoxon"] < ALPHA)
        results.append(f"{rule} {percent(lead, 2, signed=True)} ({p_is(row['p_wilcoxon'])})")
    datasets = _tests(tables, "heldout").loc[DATASET_MEANS, "datasets"]
    require(2 * 0.5**datasets < ALPHA, "at least six datasets for a signed-rank test to reject")
    return Finding(
        graded(sum(shown) / 2),
        f"Exact area minus ha's, in points, over the means of {datasets} datasets: "
        f"{listed(results)}.",
    )


@CLAIMS.add(
    "Section 5",
    "Ha's rule gives the least error for a mean size (tested on estimated posteriors).",
    "For true posteriors this is a theorem, which no result here could refute. Reproduced "
    "if ha ranks first of the fixed rules by held-out exact area for every classifier; "
    "partly if for half of them.",
)
def ha_is_best_fixed_rule(tables: Tables) -> Finding:
    areas = by_cell(where(tables["nauc"], protocol="heldout"), "nauc", FIXED_RULES)
    require(len(areas) and areas.shape[1] == len(FIXED_RULES), "the five fixed rules, and an error")
    require(len(areas.index.unique("dataset")) > 1, "at least two datasets")
    ranks = areas.round(12).rank(axis=1, ascending=False).groupby("classifier").mean()
    best = ranks["ha"] <= ranks.min(axis=1)
    return Finding(
        graded(best.mean()),
        f"By exact area on held-out rows, ha has the best mean rank of the five for "
        f"{best.sum()} of {counted(len(best), 'classifier')}, though the posteriors are estimates.",
    )


@CLAIMS.add(
    "Section 5.3",
    "Ha's rule ranks best with the SVM.",
    "Reproduced if its mean rank is best there, under the paper's protocol.",
)
def ha_ranks_best_with_svm(tables: Tables) -> Finding:
    ranks = _paper_ranks(tables)["ha"]
    require(len(ranks) == len(TABLE_2_CLASSIFIERS), "nb, qb, mlp and svm")
    by_cells = _paper_areas(tables).round(12).rank(axis=1, ascending=False)["ha"].unstack()
    rival = ranks.drop("svm").idxmin()
    return Finding(
        verdict(ranks["svm"] <= ranks.min()),
        f"Mean rank of ha: {listed(f'{number(rank)} with {c}' for c, rank in ranks.items())}."
        + _within_noise(f"The gap between svm and {rival}", by_cells["svm"] - by_cells[rival]),
    )


@CLAIMS.add(
    "Section 5.3",
    "The area rises from LB to QB, MLP and SVM.",
    "Reproduced if the mean area rises at all three steps, with nb for LB; partly at two.",
)
def area_follows_classifier(tables: Tables) -> Finding:
    means = _paper_areas(tables).mean(axis=1).groupby("classifier").mean()
    require(len(means) == len(TABLE_2_CLASSIFIERS), "nb, qb, mlp and svm")
    rises = [means[a] < means[b] for a, b in pairwise(TABLE_2_CLASSIFIERS)]
    values = (f"{percent(means[c])} for {c}" for c in TABLE_2_CLASSIFIERS)
    return Finding(graded(sum(rises) / 3), f"The mean area on the grid is {listed(values)}.")


@CLAIMS.add(
    "Section 5.3",
    "The rules differ more under LB than under QB.",
    "Reproduced if the mean range of the seven areas is wider under nb than under qb.",
)
def rules_spread_more_under_lb(tables: Tables) -> Finding:
    areas = _paper_areas(tables)
    spread = (areas.max(axis=1) - areas.min(axis=1)).groupby("classifier").mean()
    require({"nb", "qb"} <= set(spread.index), "both nb and qb")
    return Finding(
        verdict(spread["nb"] > spread["qb"]),
        f"The best and the worst rule lie {percent(spread['nb'])} points apart on average under "
        f"nb, and {percent(spread['qb'])} under qb.",
    )


@CLAIMS.add(
    "Section 5.3",
    "PE and PE* gain most on Vowel, Shuttle, USPS, MNIST and Dna.",
    "Reproduced if both rules' mean lead over the best fixed rule is positive there, and "
    "larger than on the other four datasets; partly if one rule's is.",
)
def two_groups_of_datasets(tables: Tables) -> Finding:
    areas = _paper_areas(tables)
    leads = areas[["pe", "pe_star"]].sub(areas[list(FIXED_RULES)].max(axis=1), axis=0)
    by_dataset = leads.groupby("dataset").mean()
    close, overlapping = (
        by_dataset[by_dataset.index.isin(group)] for group in (_CLOSE_GROUP, _OVERLAPPING_GROUP)
    )
    require(len(close) and len(overlapping), "a dataset from each of the two groups")
    holds = overlapping.mean() > close.mean().clip(lower=0)
    leads_text = (
        f"{rule} {percent(overlapping[rule].mean(), 2, signed=True)} against "
        f"{percent(close[rule].mean(), 2, signed=True)}"
        for rule in leads
    )
    evidence = (
        "Lead over the best fixed rule in points, in that group against the other: "
        f"{listed(leads_text)}. Within a group, PE's lead varies by up to "
        f"{percent(max(np.ptp(group['pe']) for group in (close, overlapping)))} points."
    )
    if flattered := [name for name in _without_test_part(tables) if name in close.index]:
        evidence += f" PE* reads each row's own label on {listed(flattered)}."
    return Finding(graded(holds.mean()), evidence)


@CLAIMS.add(
    "Section 5.2",
    "The normalised area is relatively independent of the classifier's accuracy.",
    "Reproduced if the rank correlation on the grid is within ±0.3; partly within ±0.6.",
)
def area_is_independent_of_accuracy(tables: Tables) -> Finding:
    rows = where(tables["nauc"], classifier=TABLE_2_CLASSIFIERS, rule=FIXED_RULES)
    cells, exact = (
        where(rows, protocol=protocol)
        .groupby(["dataset", "classifier"])[["accuracy", area]]
        .mean()
        .dropna()
        for protocol, area in (("paper", "nauc_grid"), ("heldout", "nauc"))
    )
    require(len(cells) >= 12, "at least twelve cells")
    correlation, held_out = (own.corr(method="spearman").iloc[0, 1] for own in (cells, exact))
    strength = abs(correlation)
    return Finding(
        verdict(strength < 0.3, partly=strength < 0.6),
        f"Over {len(cells)} cells, Spearman's correlation between accuracy and the fixed rules' "
        f"mean area on the grid is {number(correlation)}. For the exact area on held-out rows it "
        f"is {number(held_out)}.",
    )
