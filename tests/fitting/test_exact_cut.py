"""The exact cut, and the default's choice of it, as users meet them."""

import numpy as np
import pytest

import setrules
from setrules import InputError

pytestmark = pytest.mark.filterwarnings("ignore::setrules.InputWarning")

LEVEL, TRIALS, NEW_ROWS = 0.9, 120, 400


def draw(rng, n, kind, shares=(0.25,) * 4):
    """Smooth probabilities, three trees' votes, or only the top class, so that most rows repeat."""
    c = len(shares)
    labels = rng.choice(c, n, p=shares)
    powers = np.exp(1.5 * np.eye(c)[labels] + rng.normal(size=(n, c)))
    p = powers / powers.sum(axis=1, keepdims=True)
    if kind == "votes":
        p = rng.multinomial(3, p) / 3
    if kind == "one-hot":
        p = np.eye(c)[p.argmax(axis=1)]
    return p, labels


def coverages(kind, n, with_ids, shares=(0.25,) * 4, keys=lambda n: {}, **options):
    """For many calibrations with the default seed, the coverage of the last rows' class or site."""
    rng = np.random.default_rng(0)
    found = []
    for _ in range(TRIALS):
        p, labels = draw(rng, n, kind, shares)
        new, truth = draw(rng, NEW_ROWS, kind)
        ids = (range(n), range(NEW_ROWS)) if with_ids else (None, None)
        rule = setrules.fit_rule(p, labels, "lac", coverage=LEVEL, ids=ids[0], **keys(n), **options)
        by = ["rare"] * NEW_ROWS if "by" in keys(n) else None
        covered = rule.predict_set(new, ids[1], by=by)[np.arange(NEW_ROWS), truth]
        found.append(covered[truth == 3].mean() if options.get("per_class") else covered.mean())
    return np.mean(found), 3 * np.std(found) / np.sqrt(TRIALS)


SETTINGS = {
    "few rows": {"n": 14},
    "rare class": {"n": 100, "shares": (0.32, 0.32, 0.3, 0.06), "per_class": True},
    "rare subgroup": {"n": 60, "keys": lambda n: {"by": ["rare"] * 5 + ["common"] * (n - 5)}},
    "groups": {"n": 42, "keys": lambda n: {"groups": np.arange(n) // 3}},
}


@pytest.mark.parametrize("break_ties", [True, None])
@pytest.mark.parametrize(
    "kind, with_ids", [("smooth", False), ("votes", True), ("votes", False), ("one-hot", False)]
)
@pytest.mark.parametrize("setting", SETTINGS)
def test_the_level_is_kept(setting, kind, with_ids, break_ties):
    mean, margin = coverages(kind, with_ids=with_ids, break_ties=break_ties, **SETTINGS[setting])
    assert mean >= LEVEL - margin
    rows_differ = kind == "smooth" or with_ids
    if break_ties and rows_differ and setting != "groups":
        assert mean <= LEVEL + margin


def test_rows_that_are_all_equal_do_not_always_take_the_same_rank():
    rng = np.random.default_rng(0)
    shares = np.arange(1, 41) / 820
    p = np.tile(shares, (14, 1))
    rules = (
        setrules.fit_rule(p, rng.choice(40, 14, p=shares), "lac", coverage=0.9, break_ties=True)
        for _ in range(300)
    )
    found = [shares[rule.predict_set(shares)].sum() for rule in rules]
    assert np.mean(found) >= 0.9 - 3 * np.std(found) / np.sqrt(300)


def test_the_default_takes_the_exact_cut_only_where_it_pays(simulate, tmp_path):
    def sets(rows, **options):
        rule = setrules.fit_rule(*rows, "lac", coverage=0.95, **options)
        rule.save(tmp_path / "rule.json")
        loaded = setrules.load_rule(tmp_path / "rule.json").predict_set(rows[0])
        assert (loaded == rule.predict_set(rows[0])).all()
        return loaded

    votes, smooth = simulate(1000, 26, "votes"), simulate(1000, 26)
    assert sets(votes, break_ties=False).all()
    assert sets(votes).sum(axis=1).mean() < 20
    assert (sets(votes) == sets(votes, break_ties=True)).all()
    assert (sets(smooth) == sets(smooth, break_ties=False)).all()
    for options in ({}, {"per_class": True}, {"by": None}):
        exact = sets(smooth, break_ties=True, **options)
        assert (exact <= sets(smooth, break_ties=False, **options)).all()


@pytest.mark.parametrize("break_ties", [None, False])
def test_compare_ranks_what_fit_would_give(simulate, break_ties):
    rows = simulate(2000, 26, "votes")
    fitted = setrules.fit_rule(*rows, "lac", coverage=0.95, break_ties=break_ties)
    result = setrules.compare_rules(*rows, ["lac"], coverages=0.95, break_ties=break_ties)
    (level,) = result["rules"]["lac"]["calibrated"]
    for size in ("size_at_coverage", "mean_size"):
        assert level[size] == pytest.approx(fitted.expected["mean_size"], rel=0.1)


def test_too_few_rows_in_all_are_still_refused(sample):
    with pytest.raises(InputError, match="at least 19"):
        setrules.fit_rule(*sample(18), coverage=0.95, break_ties=True)


def test_check_allows_for_the_misses_of_a_rare_class():
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(40):
        p, labels = draw(rng, 100, "smooth", (0.32, 0.32, 0.3, 0.06))
        rule = setrules.fit_rule(p, labels, "lac", coverage=LEVEL, per_class=True, break_ties=True)
        alarms += rule.check(*draw(rng, 400, "smooth"))["broken"]
    assert alarms <= 4
