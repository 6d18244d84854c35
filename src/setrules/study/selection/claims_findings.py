"""Conclusions of Le Capitaine 2014, tested on our own results.

Intervals are over datasets, which are also the cases of the paper's own tests.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats

from setrules.base.arrays import Floats
from setrules.base.intervals import TAIL, mean_interval
from setrules.base.tables import where
from setrules.base.wording import counted, listed, number, p_is, percent, with_interval
from setrules.study.report.verdicts import (
    Claims,
    Finding,
    Holds,
    Tables,
    Verdict,
    above,
    all_of,
    any_of,
    below,
    by_cases,
    require,
    tally,
    verdict,
    within,
)
from setrules.study.selection import names
from setrules.study.selection.leads import (
    ALPHA,
    FEWEST_DATASETS,
    is_lead,
    over_datasets,
    pe_star_leads,
    tested_lead,
)
from setrules.study.selection.names import ALL, FIXED_RULES, TABLE_2_CLASSIFIERS, TABLE_2_RULES
from setrules.study.selection.views import by_cell

CLAIMS = Claims(names.PAPER, needs=("datasets", "nauc", "rank_tests"))
_OVERLAPPING_GROUP = ("vowel", "shuttle", "usps", "mnist", "dna")
_CLOSE_GROUP = ("vehicle", "segment", "letter", "satimage")


def _areas(tables: Tables, area: str, rules: tuple[str, ...], **rows: object) -> pd.DataFrame:
    areas = by_cell(where(tables["nauc"], **rows), area, rules)
    require(len(areas) and areas.shape[1] == len(rules), f"the areas of {listed(rules)}")
    require(len(areas.index.unique("dataset")) > 1, "at least two datasets")
    return areas


def _paper_areas(tables: Tables) -> pd.DataFrame:
    classifiers = set(tables["nauc"]["classifier"])
    require(classifiers.intersection(TABLE_2_CLASSIFIERS), "one of nb, qb, mlp and svm")
    rows = {"protocol": "paper", "classifier": TABLE_2_CLASSIFIERS}
    return _areas(tables, "nauc_grid", TABLE_2_RULES, **rows)


def _ranks(areas: pd.DataFrame) -> pd.DataFrame:
    return areas.round(12).rank(axis=1, ascending=False)


def _leads(ranks: pd.DataFrame, rule: str) -> list[Holds]:
    """For each other fixed rule, whether `rule` ranks ahead of it."""
    rivals = (rival for rival in FIXED_RULES if rival != rule)
    return [above(over_datasets(ranks[rival] - ranks[rule])) for rival in rivals]


def _by_classifier(values: pd.Series, needed: tuple[str, ...]) -> pd.DataFrame:
    """A row per dataset, and a column for each of the classifiers that are needed."""
    wide = values.unstack("classifier").reindex(columns=list(needed)).dropna()
    require(len(wide), listed(needed))
    return wide


def _paper_tests(tables: Tables) -> pd.DataFrame:
    tests = where(tables["rank_tests"], source="paper", classifier=(*TABLE_2_CLASSIFIERS, ALL))
    return tests.dropna(subset="p").set_index("classifier")


def _without_test_part(tables: Tables) -> list[str]:
    return list(where(tables["datasets"], testing=0)["dataset"])


def _shown(interval: tuple[float, float, float]) -> str:
    return "{} (95% interval {} to {})".format(*map(number, interval))


def _welch(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """The 95% interval for the difference of two groups' means."""
    return stats.ttest_ind(first, second, equal_var=False).confidence_interval()


def _spearman(pairs: Floats) -> float:
    return np.corrcoef(stats.rankdata(pairs, axis=0).T)[0, 1]


def _correlation_interval(cells: pd.DataFrame) -> tuple[float, float, float]:
    """Spearman's correlation of two columns, with a 95% interval from resampling whole datasets."""
    datasets = [own.to_numpy() for _, own in cells.groupby("dataset")]
    samples = np.random.default_rng(0).integers(len(datasets), size=(1000, len(datasets)))
    resampled = [_spearman(np.vstack([datasets[i] for i in sample])) for sample in samples]
    low, high = np.nanquantile(resampled, [TAIL, 1 - TAIL])
    return _spearman(cells.to_numpy()), low, high


@CLAIMS.add(
    "Section 5.3",
    "The rules differ, for each classifier and over all.",
    "Reproduced if every test rejects at 5% under the paper's protocol. A test that does not "
    "reject leaves its case open.",
)
def rules_differ(tables: Tables) -> Finding:
    _paper_areas(tables)
    p = _paper_tests(tables)["p"]
    return Finding(
        by_cases(True if value < ALPHA else None for value in p),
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
    by_classifier = _ranks(_paper_areas(tables)).groupby("classifier")
    cases = [all_of(_leads(own, rule)) for _, own in by_classifier for rule in ("pe", "pe_star")]
    means = by_classifier.mean()
    ahead = means.lt(means[list(FIXED_RULES)].min(axis=1), axis=0).sum()
    return Finding(
        by_cases(cases),
        f"Under the paper's protocol PE ranks ahead of all five fixed rules for {ahead['pe']} of "
        f"{counted(len(means), 'classifier')}, with its λ chosen on the scored rows. PE* does so "
        f"for {ahead['pe_star']}. {tally(cases)}",
    )


@CLAIMS.add(
    "Section 5.3",
    "PE* is significantly better than each fixed rule, for every classifier.",
    "Reproduced if every lead reaches the Bonferroni-Dunn critical difference under the paper's "
    "protocol. Not reproduced if the 95% interval of the mean lead lies below it.",
)
def pe_star_beats_fixed_rules(tables: Tables) -> Finding:
    ranks = _ranks(_paper_areas(tables))
    leads = ranks[list(FIXED_RULES)].sub(ranks["pe_star"], axis=0)
    cds = _paper_tests(tables)["cd"].drop(ALL)
    # At best PE* has rank 1, and the five fixed rules have a mean rank of 5.
    require((cds <= 4).any(), "more datasets, as PE* could not lead all five rules by the CD")
    wins = leads.groupby("classifier").mean().ge(cds, axis=0).to_numpy()
    lead = over_datasets(leads.mean(axis=1))
    evidence = (
        f"PE* leads by the critical difference of {number(cds.min())} in {wins.sum()} of "
        f"{wins.size} comparisons. Its mean lead is {_shown(lead)} ranks."
    )
    if wins.all():
        return Finding(Verdict.REPRODUCED, evidence)
    falls_short = below(lead, cds.min())
    return Finding(Verdict.NOT_REPRODUCED if falls_short else Verdict.INCONCLUSIVE, evidence)


@CLAIMS.add(
    "Section 5.3",
    "Over all classifiers, PE* is significantly better than PE.",
    "Reproduced if it leads by the CD under the paper's protocol; partly if it leads.",
)
def pe_star_beats_pe(tables: Tables) -> Finding:
    ranks, cd = _ranks(_paper_areas(tables)), _paper_tests(tables).loc[ALL, "cd"]
    lead = over_datasets(ranks["pe"] - ranks["pe_star"])
    evidence = (
        f"PE*'s lead in mean rank is {_shown(lead)}; the critical difference is {number(cd)}."
    )
    star = ranks["pe_star"]
    on_training_rows = star.index.isin(_without_test_part(tables), level="dataset")
    if 0 < on_training_rows.sum() < len(star):
        evidence += (
            f" PE*'s rank is {number(star[on_training_rows].mean())} in the cells scored on "
            "their training rows, where it reads each row's own label, and "
            f"{number(star[~on_training_rows].mean())} in the others."
        )
    return Finding(verdict(above(lead, cd), partly=above(lead)), evidence)


@CLAIMS.add(
    "Section 5.3",
    "The proposed rules are better than Ha's (tested here on held-out rows).",
    "Reproduced if both PE and PE* lead in exact area, by a signed-rank test at 5% on the "
    "datasets' means; partly if one does. PE* may do so under either reading. A test that does not "
    "reject leaves its case open.",
)
def advantage_holds_out(tables: Tables) -> Finding:
    areas = _areas(tables, "nauc", ("ha", "pe", "pe_star"), protocol="heldout")
    datasets = len(areas.index.unique("dataset"))
    require(datasets >= FEWEST_DATASETS, "at least six datasets for a signed-rank test to reject")
    pe, star = areas["pe"] - areas["ha"], pe_star_leads(tables)
    require(len(star), "both readings of PE*")
    readings = listed(f"{tested_lead(lead)} with “{name}”" for name, lead in star.items())
    most = max(over_datasets(lead)[2] for lead in (pe, *(star[name] for name in star)))
    return Finding(
        by_cases([is_lead(pe), any_of(is_lead(star[name]) for name in star)]),
        f"Exact area minus ha's, in points, over the means of {datasets} datasets: PE "
        f"{tested_lead(pe)}; PE* {readings}. No 95% interval reaches above "
        f"{percent(most, 2, signed=True)}.",
    )


@CLAIMS.add(
    "Section 5",
    "Ha's rule gives the least error for a mean size (tested on estimated posteriors).",
    "For true posteriors this is a theorem, which no result here could refute. Reproduced "
    "if ha ranks ahead of each other fixed rule by held-out exact area; partly if ahead of two.",
)
def ha_is_best_fixed_rule(tables: Tables) -> Finding:
    ranks = _ranks(_areas(tables, "nauc", FIXED_RULES, protocol="heldout"))
    cases = _leads(ranks, "ha")
    best = ranks.groupby("classifier").mean().idxmin(axis=1) == "ha"
    return Finding(
        by_cases(cases),
        f"By exact area on held-out rows, ha has the best mean rank of the five for {best.sum()} "
        f"of {counted(len(best), 'classifier')}. Each rival is one case. {tally(cases)}",
    )


@CLAIMS.add(
    "Section 5.3",
    "Ha's rule ranks best with the SVM.",
    "Reproduced if its mean rank is best there, under the paper's protocol.",
)
def ha_ranks_best_with_svm(tables: Tables) -> Finding:
    ranks = _by_classifier(_ranks(_paper_areas(tables))["ha"], TABLE_2_CLASSIFIERS)
    cases = [above(mean_interval(ranks[c] - ranks["svm"])) for c in ranks.drop(columns="svm")]
    means = listed(f"{number(rank)} with {c}" for c, rank in ranks.mean().items())
    return Finding(verdict(all_of(cases)), f"Mean rank of ha: {means}. {tally(cases)}")


@CLAIMS.add(
    "Section 5.3",
    "The area rises from LB to QB, MLP and SVM.",
    "Reproduced if the mean area rises at all three steps, with nb for LB; partly at two.",
)
def area_follows_classifier(tables: Tables) -> Finding:
    areas = _by_classifier(_paper_areas(tables).mean(axis=1), TABLE_2_CLASSIFIERS)
    rises = [above(mean_interval(areas[b] - areas[a])) for a, b in pairwise(areas)]
    means = listed(f"{percent(area)} for {c}" for c, area in areas.mean().items())
    return Finding(by_cases(rises), f"The mean area on the grid is {means}. {tally(rises)}")


@CLAIMS.add(
    "Section 5.3",
    "The rules differ more under LB than under QB.",
    "Reproduced if the mean range of the seven areas is wider under nb than under qb.",
)
def rules_spread_more_under_lb(tables: Tables) -> Finding:
    spread = _by_classifier(_paper_areas(tables).apply(np.ptp, axis=1), ("nb", "qb"))
    wider = mean_interval(spread["nb"] - spread["qb"])
    return Finding(
        verdict(above(wider)),
        f"The best and the worst rule lie {percent(spread['nb'].mean())} points apart on average "
        f"under nb, and {percent(spread['qb'].mean())} under qb. The difference, with its 95% "
        f"interval, is {with_interval(*wider)}.",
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
    means = leads.groupby("dataset").mean()
    named, others = (means[means.index.isin(group)] for group in (_OVERLAPPING_GROUP, _CLOSE_GROUP))
    require(min(len(named), len(others)) > 1, "two datasets from each of the two groups")
    cases = [
        all_of([above(mean_interval(named[rule])), above(_welch(named[rule], others[rule]))])
        for rule in leads
    ]
    compared = (
        f"{rule} {percent(named[rule].mean(), 2, signed=True)} against "
        f"{percent(others[rule].mean(), 2, signed=True)}"
        for rule in leads
    )
    evidence = (
        "Lead over the best fixed rule in points, in that group against the other: "
        f"{listed(compared)}. {tally(cases)}"
    )
    if flattered := [name for name in _without_test_part(tables) if name in others.index]:
        evidence += f" PE* reads each row's own label on {listed(flattered)}."
    return Finding(by_cases(cases), evidence)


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
    correlation = _correlation_interval(cells)
    return Finding(
        verdict(within(correlation, 0.3), partly=within(correlation, 0.6)),
        f"Over {len(cells)} cells, Spearman's correlation between accuracy and the fixed rules' "
        f"mean area on the grid is {_shown(correlation)}. For the exact area on held-out rows it "
        f"is {number(_spearman(exact.to_numpy()))}.",
    )
