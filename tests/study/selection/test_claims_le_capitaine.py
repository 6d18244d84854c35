"""Each claim is fed results that make it true, and results that make it false."""

import numpy as np
import pandas as pd
import pytest

from setrules.base.tables import where
from setrules.study.printed.tables import printed_table, table_2
from setrules.study.report.verdicts import Verdict
from setrules.study.selection import claims_findings, claims_printed
from setrules.study.selection.rankings import rank_tables
from setrules.study.selection.steps.tabulate import beside_printed
from setrules.study.selection.summary import findings, recommendation
from setrules.study.settings import Settings

CLAIMS = {claim.test.__name__: claim for claim in claims_printed.CLAIMS + claims_findings.CLAIMS}
DATASETS = list(printed_table("le-capitaine-table1")["dataset"])
CLASSIFIERS = ["nb", "qb", "mlp", "svm"]
WORST_FIRST = ["horiuchi", "entropy", "lc", "cr", "ha", "pe", "pe_star"]
RULES = {name: {"needs_features": name == "pe_star"} for name in WORST_FIRST}
SETTINGS = Settings(custom_classifiers={"scaled": {"estimator": "nb"}}).for_provenance()
OVERLAPPING = ["vowel", "shuttle", "usps", "mnist", "dna"]


def tables_for(area, datasets=DATASETS):
    """The tables of a run whose area is `area(dataset, classifier, rule)`."""
    rng = np.random.default_rng(0)
    cells = [(d, c, rng.uniform(0.5, 0.9)) for d in datasets for c in CLASSIFIERS]
    nauc = pd.DataFrame(
        (protocol, d, c, rule, accuracy, area(d, c, rule), area(d, c, rule))
        for protocol in ("paper", "heldout")
        for d, c, accuracy in cells
        for rule in WORST_FIRST
    )
    nauc.columns = ["protocol", "dataset", "classifier", "rule", "accuracy", "nauc", "nauc_grid"]
    star = where(nauc, protocol="heldout", rule="pe_star").drop(columns="rule")
    return {
        "nauc": nauc,
        "datasets": printed_table("le-capitaine-table1"),
        "pe_star_readings": pd.concat(star.assign(infeasible=x) for x in ("cover", "lowest")),
        **rank_tables(nauc),
    }


def as_the_paper_says(dataset, classifier, rule):
    place = WORST_FIRST.index(rule)
    if place < 4:  # the lower rules take turns, so that all are far behind PE*
        place = (place + DATASETS.index(dataset)) % 4
    if rule == "ha" and DATASETS.index(dataset) % 2:
        place = 2.5
    if rule == "pe" and dataset in OVERLAPPING:
        place += 1.5
    if rule == "pe_star" and dataset in OVERLAPPING:
        place += 2
    return (
        0.5 + 0.1 * CLASSIFIERS.index(classifier) + place * (0.02 if classifier == "nb" else 0.01)
    )


def the_opposite(dataset, classifier, rule):
    place = {"pe": -1, "pe_star": -2, "ha": 0 if classifier == "svm" else 1.5}.get(rule)
    place = WORST_FIRST.index(rule) + 1 if place is None else place
    return (
        0.9 - 0.1 * CLASSIFIERS.index(classifier) + place * (0.005 if classifier == "nb" else 0.01)
    )


@pytest.fixture(scope="module")
def agreeing():
    return tables_for(as_the_paper_says)


@pytest.fixture(scope="module")
def disagreeing():
    return tables_for(the_opposite)


def verdict(name, tables):
    return CLAIMS[name].decide(tables).verdict


@pytest.mark.filterwarnings("ignore:Precision loss")  # these leads are equal on all datasets
@pytest.mark.parametrize(
    "name",
    [
        "proposed_rules_lead",
        "advantage_holds_out",
        "area_follows_classifier",
        "rules_spread_more_under_lb",
        "two_groups_of_datasets",
    ],
)
def test_a_conclusion_follows_the_areas(name, agreeing, disagreeing):
    assert verdict(name, agreeing) == Verdict.REPRODUCED
    assert verdict(name, disagreeing) == Verdict.NOT_REPRODUCED


def with_ranks(tables, source, **ranks):
    changed = tables["ranks"].copy()
    for rule, rank in ranks.items():
        changed.loc[(changed["source"] == source) & (changed["rule"] == rule), "mean_rank"] = rank
    return tables | {"ranks": changed}


def test_ha_must_lead_each_fixed_rule(agreeing):
    assert verdict("ha_is_best_fixed_rule", agreeing) == Verdict.REPRODUCED
    last = tables_for(lambda d, c, rule: 0 if rule == "ha" else as_the_paper_says(d, c, rule))
    assert verdict("ha_is_best_fixed_rule", last) == Verdict.NOT_REPRODUCED


def test_significance_needs_the_critical_difference(agreeing, disagreeing):
    far_ahead = tables_for(lambda d, c, rule: 0 if rule == "pe" else as_the_paper_says(d, c, rule))
    assert verdict("pe_star_beats_pe", far_ahead) == Verdict.REPRODUCED
    assert verdict("pe_star_beats_pe", agreeing) == Verdict.PARTLY
    assert verdict("pe_star_beats_fixed_rules", agreeing) == Verdict.INCONCLUSIVE

    def in_turns(dataset, classifier, rule):
        place = WORST_FIRST.index(rule)
        return (place if place > 4 else (place + DATASETS.index(dataset)) % 5) / 10

    assert verdict("pe_star_beats_fixed_rules", tables_for(in_turns)) == Verdict.REPRODUCED
    for name in ("pe_star_beats_fixed_rules", "pe_star_beats_pe"):
        assert verdict(name, disagreeing) == Verdict.NOT_REPRODUCED


def test_pe_star_leads_if_either_reading_does(disagreeing):
    readings = disagreeing["pe_star_readings"]
    better = readings.assign(nauc=readings["nauc"] + 0.2 * (readings["infeasible"] == "lowest"))
    finding = CLAIMS["advantage_holds_out"].decide(disagreeing | {"pe_star_readings": better})
    assert finding.verdict == Verdict.PARTLY
    assert "“cover”" in finding.evidence and "“lowest”" in finding.evidence


def test_a_lead_over_ha_that_no_test_can_tell_from_0_is_inconclusive():
    tables = tables_for(lambda d, c, rule: 0.5 + 0.01 * (rule == "ha") * (DATASETS.index(d) - 4))
    assert verdict("advantage_holds_out", tables) == Verdict.INCONCLUSIVE


def test_rules_differ_only_if_the_tests_reject(agreeing):
    assert verdict("rules_differ", agreeing) == Verdict.REPRODUCED
    alike = agreeing | {"rank_tests": agreeing["rank_tests"].assign(p=0.4)}
    assert verdict("rules_differ", alike) == Verdict.INCONCLUSIVE


def test_independence_of_accuracy(agreeing):
    name, nauc = "area_is_independent_of_accuracy", agreeing["nauc"]
    unrelated = nauc.assign(accuracy=nauc["dataset"].map(DATASETS.index))
    assert verdict(name, agreeing | {"nauc": unrelated}) == Verdict.REPRODUCED
    related = nauc.assign(accuracy=nauc["nauc_grid"])
    assert verdict(name, agreeing | {"nauc": related}) == Verdict.NOT_REPRODUCED


def test_the_printed_statistics_hold_in_part(agreeing):
    finding = CLAIMS["table_3_follows"].decide(agreeing)
    assert finding.verdict == Verdict.PARTLY
    assert "4 of 5 agree" in finding.evidence and "142.79" in finding.evidence
    finding = CLAIMS["printed_gaps_suffice"].decide(agreeing)
    assert finding.verdict == Verdict.PARTLY
    assert (
        "lc under QB (gap 2.44" in finding.evidence and "pe under all (gap 1.19" in finding.evidence
    )

    printed = printed_table("le-capitaine-table3").replace("ALL", "all").assign(source="printed")
    assert verdict("table_3_follows", {"friedman": printed}) == Verdict.REPRODUCED
    assert verdict("table_3_follows", {"friedman": printed.assign(f=1)}) == Verdict.NOT_REPRODUCED
    for rank, expected in ((0, Verdict.REPRODUCED), (7, Verdict.NOT_REPRODUCED)):
        ranks = with_ranks(agreeing, "printed", pe_star=rank)
        assert verdict("printed_gaps_suffice", ranks) == expected


def printed_again(**errors):
    """Table 2 as a run would give it if each classifier missed it by this much."""
    blocks = (
        where(table_2(), classifier={"nb": "LB"}.get(name, name.upper())).assign(
            classifier=name, protocol="paper", nauc_grid=lambda t, e=error: t["nauc"] + e
        )
        for name, error in errors.items()
    )
    return {"table2": beside_printed(pd.concat(blocks).drop(columns="nauc"))}


def test_table_2_and_its_lb_rows():
    assert verdict("table_2_values", printed_again(nb=0, qb=0.0004)) == Verdict.REPRODUCED
    assert verdict("table_2_values", printed_again(nb=0, qb=0.0006)) == Verdict.PARTLY
    assert verdict("table_2_values", printed_again(nb=0.1, qb=0.1)) == Verdict.NOT_REPRODUCED
    assert verdict("linear_bayes_rows", printed_again(lb=0, nb=0.1)) == Verdict.REPRODUCED
    assert verdict("linear_bayes_rows", printed_again(lb=0.1, nb=0)) == Verdict.NOT_REPRODUCED
    assert verdict("linear_bayes_rows", printed_again(nb=0)) == Verdict.NOT_TESTABLE


@pytest.mark.parametrize(
    ("shortfall", "expected"),
    [(0.005, Verdict.REPRODUCED), (0.02, Verdict.PARTLY), (0.1, Verdict.NOT_REPRODUCED)],
)
def test_the_bound_that_sees_labels_never_counts_as_reproducing_pe_star(shortfall, expected):
    tables = printed_again(nb=0) | {"datasets": printed_table("le-capitaine-table1")}
    rows = where(tables["table2"], rule="pe_star").assign(neighbours="x", infeasible="cover")
    reading = rows.assign(uses_true_label=False, nauc_grid=rows["printed"] - shortfall)
    bound = rows.assign(uses_true_label=True, nauc_grid=rows["printed"])
    tables["pe_star_variants"] = pd.concat([reading, bound])
    assert verdict("pe_star_values", tables) == expected
    scatter = 0.3 * (-1) ** np.arange(len(reading))
    tables["pe_star_variants"] = reading.assign(nauc_grid=reading["nauc_grid"] + scatter)
    assert verdict("pe_star_values", tables) == Verdict.INCONCLUSIVE


def test_counts_and_formulas():
    datasets = printed_table("le-capitaine-table1")
    assert verdict("dataset_sizes", {"datasets": datasets}) == Verdict.REPRODUCED
    assert (
        verdict("dataset_sizes", {"datasets": datasets.assign(classes=2)}) == Verdict.NOT_REPRODUCED
    )
    columns = ["ha_gap", "lc_gap", "horiuchi_gap", "entropy_min", "entropy_max"]
    for value, expected in ((0.0, Verdict.REPRODUCED), (1.5, Verdict.NOT_REPRODUCED)):
        checks = {"formula_checks": pd.DataFrame(value, index=[0], columns=columns)}
        assert verdict("special_cases", checks) == verdict("entropy_range", checks) == expected


def test_one_dataset_decides_no_claim_about_ranks():
    tables = tables_for(as_the_paper_says, ["vowel"])
    for name in ("rules_differ", "proposed_rules_lead", "pe_star_beats_pe", "advantage_holds_out"):
        finding = CLAIMS[name].decide(tables)
        assert finding.verdict == Verdict.NOT_TESTABLE
        assert "two datasets" in finding.evidence
    for low, expected in ((0.001, "pe"), (-0.001, "ha")):
        intervals = tables["nauc"].assign(area="nauc", difference_low=low)
        rule, reason = recommendation(tables | {"intervals": intervals}, RULES)
        assert rule == expected and "too few datasets" in reason


def test_no_verdict_rests_on_a_critical_difference_that_cannot_be_reached():
    tables = tables_for(as_the_paper_says, DATASETS[:4])
    assert verdict("pe_star_beats_fixed_rules", tables) == Verdict.NOT_TESTABLE


def test_no_claim_is_decided_without_its_study():
    assert {claim.decide({}).verdict for claim in CLAIMS.values()} == {Verdict.NOT_TESTABLE}


def test_the_recommended_rule_follows_the_results(agreeing, disagreeing):
    assert recommendation(agreeing, RULES)[0] == "pe"  # PE* needs features
    assert recommendation(disagreeing, RULES)[0] == "cr"
    unsure = agreeing | {"against_ha": agreeing["against_ha"].assign(p_wilcoxon=0.3)}
    assert recommendation(unsure, RULES)[0] == "ha"


def test_a_verdict_that_rests_on_noise_is_inconclusive(disagreeing):
    def ha_varies(dataset, classifier, rule):
        lucky = DATASETS.index(dataset) % 4 == CLASSIFIERS.index(classifier)
        return as_the_paper_says("vehicle", "qb", rule) + 0.1 * (rule == "ha" and lucky)

    def ha_needs_svm(dataset, classifier, rule):
        return as_the_paper_says("vehicle", "qb", rule) + 0.1 * (rule == "ha") * (
            classifier == "svm"
        )

    assert verdict("ha_ranks_best_with_svm", tables_for(ha_varies)) == Verdict.INCONCLUSIVE
    assert verdict("ha_ranks_best_with_svm", tables_for(ha_needs_svm)) == Verdict.REPRODUCED
    assert verdict("ha_ranks_best_with_svm", disagreeing) == Verdict.NOT_REPRODUCED


def test_the_summary_places_the_rules_and_names_the_largest_change(agreeing, disagreeing):
    stages = pd.DataFrame({"change": ["Start", "A", "B"], "rule": "ha", "mean_rank": [5, 4.5, 2]})
    others = {"stages": stages, "operating_points": pd.DataFrame(columns=["protocol", "rule"])}
    for tables, place in ((agreeing, "first"), (disagreeing, "last")):
        found = dict(findings(tables | others | printed_again(nb=0), SETTINGS))
        sentence = found["Its ranking of seven rules"]
        assert "In print PE* is first" in sentence and f"“cover”, PE* is {place} and" in sentence
        under = "Both readings are" if place == "first" else "Neither reading is"
        assert f"{under} significantly better" in found["Le Capitaine's rule PE*"]
        assert "“B” moves ha most: from a mean rank of 4.50 to 2.00" in sentence


def test_the_gain_of_local_comes_with_its_median_and_without_cells_on_components(agreeing):
    gains = {("usps", "scaled"): 0.3, ("usps", "svm"): 0.01, ("vowel", "nb"): 0.02}
    points = pd.DataFrame(
        [
            ("heldout", *cell, rule, 0.5 + extra)
            for cell, gain in gains.items()
            for rule, extra in (("ha", 0), ("local", gain))
        ],
        columns=["protocol", "dataset", "classifier", "rule", "coverage_at_1.25"],
    )
    stages = pd.DataFrame(columns=["change", "rule", "mean_rank"])
    others = {"stages": stages, "operating_points": points, "classifiers": points}
    text = dict(findings(agreeing | others | printed_again(nb=0), SETTINGS))["Using the neighbours"]
    assert "+2.0 points in the median cell and +11.0 on average" in text
    assert "Only 20 principal components of usps are given to scaled" in text
    assert text.endswith("the mean is +1.5.")
