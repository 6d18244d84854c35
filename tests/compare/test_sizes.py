"""Ranking by the mean size at a coverage, with margins, groups and subgroups."""

from dataclasses import replace

import numpy as np
import pytest

import setrules
from setrules import InputError, InputWarning
from setrules.base.splits import fold_masks
from setrules.compare import comparison
from setrules.compare.best import best_rule, by_area
from setrules.compare.sizes import size_at_coverage
from setrules.fitting.threshold.target import Target
from setrules.rules.scorer import scorer
from tests.scoring import RULES, labelled


def compared(p, labels, rules, **options):
    return setrules.compare_rules(p, labels, rules, replicates=400, **options)


@pytest.mark.parametrize("kind", ["smooth", "votes"])
@pytest.mark.parametrize("rule", ["ha", "lac", "topk", "chow", "saps"])
def test_the_size_is_the_curves(simulate, rule, kind):
    rows = labelled(*simulate(200, 5, kind))
    outcome = scorer(RULES[rule]).outcome(rows)
    for level in (0.3, 0.9, 0.937):
        size = size_at_coverage(outcome, rows, Target(coverage=level)).size
        assert size == pytest.approx(outcome.curve.size_at_coverage(level))


@pytest.mark.parametrize(
    "goal",
    [{"confidence": 0.9}, {"per_class": True}, {"by": True}, {"per_class": True, "by": True}],
)
def test_a_stronger_guarantee_is_ranked_by_the_size_that_fit_gives(sample, goal):
    p, labels = sample(400)
    goal = {**goal, "by": np.arange(400) % 2 if "by" in goal else None}
    (level,) = compared(p, labels, ["ha"], coverages=0.9, **goal)["rules"]["ha"]["calibrated"]
    fitted = setrules.fit_rule(p, labels, "ha", coverage=0.9, **goal)
    assert level["size_at_coverage"] == pytest.approx(fitted.expected["mean_size"])
    assert ("subgroups" in level) == (goal["by"] is not None)


def test_the_first_level_ranks_and_each_has_its_verdict(sample):
    result = compared(*sample(1000), ["cr", "ha", "lac"], coverages=[0.4, 0.95])
    low, high = result["best_by_coverage"]
    assert result["best"] == low
    assert (low["rule"], low["significant"], low["by"]) == ("lac", True, "mean_size")
    assert "of the sets of lac are empty" in low["verdict"]
    assert result["rules"]["lac"]["rank"] == 1
    assert (high["rule"], high["coverage"]) == ("ha", 0.95)
    assert result["best_by_area"] == compared(*sample(1000), ["cr", "ha", "lac"])["best"]


def test_even_coverage_is_that_of_fits_on_the_other_rows(sample):
    p, labels = sample(300)
    covered = np.empty(300, dtype=bool)
    for held in fold_masks(300, seed=0):
        sets = setrules.fit_rule(p[~held], labels[~held], "ha", coverage=0.9).predict_set(p[held])
        covered[held] = sets[np.arange(60), labels[held]]
    (level,) = compared(p, labels, ["ha"], coverages=0.9)["rules"]["ha"]["calibrated"]
    by_class = np.bincount(labels, covered) / np.bincount(labels)
    assert level["hard_coverage"] == pytest.approx(covered[p.max(axis=1).argsort()[:60]].mean())
    assert level["coverage_gap"] == pytest.approx(np.abs(by_class - 0.9).mean())


def test_a_certain_but_tiny_lead_is_no_win():
    areas, noise = {"a": 0.95, "b": 0.95 - 2e-6}, np.random.default_rng(0).normal(0, 0.01, 400)
    replicates = {name: area + noise for name, area in areas.items()}
    strict, usual = (
        best_rule(areas, replicates, by_area(0.95, m, 99, "rows"))[0] for m in (0, 0.01)
    )
    assert strict["significant"]
    assert (usual["significant"], usual["equivalent"], usual["p"]) == (False, ["b"], strict["p"])
    assert "equivalent on these rows (within the margin of 0.05 points" in usual["verdict"]


def test_the_margin_is_a_share_of_the_size(sample):
    def at(margin):
        return compared(*sample(1000), ["ha", "topk"], coverages=0.9, margin=margin)

    ha, topk = (x["calibrated"][0]["size_at_coverage"] for x in at(0)["rules"].values())
    assert at(topk / ha - 1.001)["best"]["significant"]
    assert at(topk / ha - 0.999)["best"]["equivalent"] == ["topk"]
    with pytest.raises(InputError, match="margin must be a share"):
        at(5)


@pytest.mark.parametrize(
    "goal, cause",
    [({"coverages": 0.98}, "missed"), ({"coverages": 0.8, "by": np.arange(200) < 14}, "beyond")],
)
def test_a_cut_with_few_rows_beyond_it_is_not_tested(sample, goal, cause):
    best = compared(*sample(200), ["ha", "topk"], **goal)["best"]
    assert (best["significant"], best["p"]) == (False, None)
    assert cause in best["verdict"]


def test_a_rule_whose_sets_are_not_nested_is_ranked_too(sample):
    features = np.random.default_rng(0).normal(size=(60, 2))
    result = compared(*sample(60), ["pe_star"], coverages=0.8, features=features)
    assert 1 <= result["rules"]["pe_star"]["calibrated"][0]["size_at_coverage"] <= 4


@pytest.mark.parametrize("most_cells", [0, 50_000])
def test_copies_within_a_group_add_no_evidence(sample, monkeypatch, most_cells):
    monkeypatch.setattr(comparison, "MOST_RESAMPLED_CELLS", most_cells)
    p, labels = sample(300)
    copies = np.repeat(np.arange(300), 4)
    once = compared(p, labels, ["ha", "topk"], coverages=0.9)
    grouped = compared(
        p[copies], labels[copies], ["ha", "topk"], coverages=0.9, groups=copies * 1.0
    )
    assert grouped["groups"] == 300

    def widths(result):
        ha = result["rules"]["ha"]
        size, fixed = ha["calibrated"][0], ha["at_mean_size"]
        ends = size["size_at_coverage_interval"], size["coverage_interval"]
        return np.ptp([ha["nauc_interval"], fixed["coverage_interval"], *ends], axis=1)

    np.testing.assert_allclose(widths(grouped), widths(once), rtol=0.2)


def test_no_fold_divides_a_group(sample):
    seen = []

    class Spy:
        def fit(self, probabilities, labels, features):
            self.groups_ = set(features[:, 0])
            return self

        def scores(self, probabilities, features):
            seen.append(self.groups_ & set(features[:, 0]))
            return probabilities

    groups = np.arange(200) % 40
    compared(*sample(200), [Spy], coverages=0.8, groups=groups, features=groups[:, None])
    assert seen and not any(seen)


def test_a_large_group_counts_as_one(sample):
    rows = labelled(*sample(100))
    copies = np.r_[np.arange(100), np.zeros(50, dtype=int)]
    sizes = [
        size_at_coverage(scorer(RULES["ha"]).outcome(own), own, Target(coverage=0.9)).size
        for own in (rows, replace(rows.take(copies), groups=copies))
    ]
    assert sizes[0] == pytest.approx(sizes[1])


def test_keys_that_are_lacking_or_too_few_are_named(sample):
    groups = np.arange(100) // 10
    with pytest.raises(InputError, match="Ids repeat"):
        compared(*sample(100), ["ha"], ids=groups)
    with pytest.raises(InputError, match="needs a coverage"):
        compared(*sample(100), ["ha"], by=groups)
    with pytest.warns(InputWarning, match="Too few groups"):
        assert compared(*sample(100), ["ha"], groups=groups, coverages=0.9)["best"]["by"] == "nauc"
