"""The protocol: what a method may see, and that all are treated alike."""

import numpy as np
import pytest

from setrules import fit_rule
from setrules.base.errors import InputError
from setrules.rules.registry import resolve_rule
from setrules.study.benchmark.methods import methods_of, takes_part
from setrules.study.benchmark.names import LEVELS, RECALIBRATION
from setrules.study.benchmark.sharing import SharedRecalibrator
from setrules.study.benchmark.summary import over_repeats
from setrules.study.benchmark.trials import halves, judged_sets, run_trials
from setrules.study.runner.kept import Kept
from setrules.study.settings import parse_settings

SETTINGS = parse_settings({})
CHOICES = SETTINGS.rules_among([*SETTINGS.rules, *SETTINGS.benchmark.more_rules])
METHODS = methods_of(choice for choice in CHOICES if takes_part(resolve_rule(**choice)))


def methods_for(*rules):
    return methods_of(SETTINGS.rules_among(list(rules)))


def sets_of(p, labels, methods):
    shared = SharedRecalibrator(RECALIBRATION)
    return [
        (level, method, chosen, sets)
        for method in methods
        for level, chosen, sets in judged_sets(p, labels, method, 1, shared)
    ]


@pytest.fixture(scope="module")
def trial(sample):
    """Overconfident posteriors, their labels, and every method's sets."""
    p, labels = sample(900)
    p = p**3 / np.sum(p**3, axis=1, keepdims=True)
    return p, labels, sets_of(p, labels, METHODS)


def test_the_halves_share_no_row_and_keep_to_their_limits():
    for n, sizes in ((7, [3, 4]), (12_000, [5000, 6000]), (50_000, [5000, 10_000])):
        given, judged = halves(n, seed=0)
        assert [len(given), len(judged)] == sizes
        assert len({*given, *judged}) == sum(sizes)


def test_changing_the_judged_labels_changes_no_set(trial):
    p, labels, before = trial
    assert len(before) == len(LEVELS) * len(METHODS)
    given, judged = halves(len(labels), seed=1)

    def changes(rows, methods):
        changed = labels.copy()
        changed[rows] = (changed[rows] + 1) % 4
        after = sets_of(p, changed, methods)
        own = [old for old in before if old[1] in methods]
        return [not np.array_equal(old[-1], new[-1]) for old, new in zip(own, after, strict=True)]

    assert not any(changes(judged, METHODS))
    assert all(changes(given, methods_for("ha")))


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
def test_sharing_a_recalibration_gives_the_sets_that_a_user_gets(trial):
    p, labels, results = trial
    given, judged = halves(len(labels), seed=1)
    checked = [x for x in results if x[1].name in ("ha+auto", "raps_tuned+top+auto")]
    assert {chosen for _, _, chosen, _ in checked} - {"none"}
    for level, method, chosen, sets in checked:
        options = {**method.arguments, "coverage": level, "recalibrate": "auto", "seed": 1}
        fitted = fit_rule(p[given], labels[given], **options)
        assert fitted.recalibration == chosen
        assert np.array_equal(fitted.predict_set(p[judged]), sets)


def test_every_rule_gets_the_recalibration_and_a_form_that_is_never_empty(trial):
    names = {method.name for method in METHODS}
    plain = {method.name for method in METHODS if not method.recalibrated}
    assert names == plain | {f"{name}+auto" for name in plain - {"raps", "saps"}}
    assert {"prevalence", "raps_tuned+top", "saps_tuned+top", "pe"} <= plain
    assert plain.isdisjoint({"local", "pe_star", "u65", "lac+top", "ha+top"})
    assert all(sets.any(axis=1).all() for _, method, _, sets in trial[2] if method.never_empty)


def test_a_users_rule_cannot_take_a_methods_name():
    settings = parse_settings({"custom_rules": {"ha+auto": {"rule": "cr"}}})
    with pytest.raises(InputError, match=r"uses the name 'ha\+auto'"):
        methods_of(settings.rules_among(["ha"]))


def test_mean_coverage_meets_each_level(simulate):
    p, labels = simulate(1200, 5, "overconfident")
    tasks = run_trials(p, labels, methods_for("lac", "saps_tuned"), repeats=4, seed=0, kept=Kept())
    means = over_repeats([{"dataset": "d", "classifier": "c", **task} for task in tasks])
    assert len(means) == 18
    noise = np.sqrt(means["level"] * (1 - means["level"]) * (1 / 400 + 1 / 600) / 4)
    assert (means["coverage"] > means["level"] - 3 * noise).all()


def test_a_level_with_too_few_rows_is_left_out_for_every_method(sample):
    """99 rows are enough for ha at 99%, but leave prevalence none to learn from."""
    tasks = run_trials(
        *sample(198), methods_for("ha", "prevalence"), repeats=1, seed=0, kept=Kept()
    )
    assert [len(task["trials"]) for task in tasks] == [6, 6, 0]
