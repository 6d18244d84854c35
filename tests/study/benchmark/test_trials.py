"""The protocol: what a method may see, and that all are treated alike."""

import numpy as np
import pytest

from setrules import fit_rule
from setrules.rules.draws import Draws
from setrules.study.benchmark.contest import Contest, DrawsByRow, halves
from setrules.study.benchmark.examples import example_rows
from setrules.study.benchmark.lineup import measured_methods
from setrules.study.benchmark.methods import methods_of
from setrules.study.benchmark.names import LEVELS
from setrules.study.benchmark.trials import default_repeats, rounded, run_trials
from setrules.study.runner.kept import Kept
from setrules.study.settings import parse_settings

METHODS = {method.name: method for method in measured_methods(parse_settings({}))}
pytestmark = pytest.mark.filterwarnings("ignore::setrules.InputWarning")


class Lac:
    def scores(self, probabilities):
        return probabilities


class RandomAps:
    def scores(self, probabilities, draws):
        less_likely = probabilities[:, None, :] < probabilities[:, :, None]
        tail = (probabilities[:, None, :] * less_likely).sum(axis=2)
        return tail + draws[:, None] * probabilities


class ByLevel:
    def fit(self, probabilities, labels, coverage=None):
        self.weights_ = (1 + np.bincount(labels, minlength=4)) ** (-50 * (1 - coverage))
        return self

    def scores(self, probabilities):
        return probabilities * self.weights_


def own_methods(rule):
    return list(methods_of("mine", own=True, rule=rule))


def trials_of(p, labels, methods, repeats=1, kept=None):
    tasks = run_trials(p, labels, methods, LEVELS, repeats, seed=0, kept=kept or Kept())
    return [task["trials"] for task in tasks]


def named(*names):
    return [METHODS[name] for name in names]


@pytest.fixture(scope="module")
def overconfident(sample):
    p, labels = sample(900)
    return p**3 / np.sum(p**3, axis=1, keepdims=True), labels


def test_the_halves_share_no_row_and_keep_to_their_limits():
    for n, sizes in ((7, [3, 4]), (12_000, [5000, 6000]), (50_000, [5000, 10_000])):
        given, judged = halves(n, seed=0)
        assert [len(given), len(judged)] == sizes
        assert len({*given, *judged}) == sum(sizes)


def test_small_tasks_get_more_splits():
    assert [default_repeats(n) for n in (0, 400, 1500, 2500, 5000)] == [10, 10, 6, 4, 2]


def test_changing_the_judged_labels_changes_no_set(overconfident):
    p, labels = overconfident

    def sizes(changed_rows, methods):
        changed = labels.copy()
        changed[changed_rows] = (changed[changed_rows] + 1) % 4
        contest = Contest(p, changed, seed=1)
        return np.array([x.sets.sizes for m in methods for x in contest.outcomes(m, LEVELS)])

    given, judged = halves(len(labels), seed=1)
    before = sizes([], METHODS.values())
    assert len(before) == len(LEVELS) * len(METHODS)
    np.testing.assert_array_equal(sizes(judged, METHODS.values()), before)
    assert (sizes(given, named("ha")) != before[:3]).any(axis=1).all()
    never_empty = np.repeat([method.never_empty for method in METHODS.values()], len(LEVELS))
    assert before[never_empty].min() == 1


@pytest.mark.parametrize(("kind", "n"), [("overconfident", 900), ("votes", 240)])
def test_the_sets_are_those_that_a_user_gets_from_fit_rule(simulate, monkeypatch, kind, n):
    """On 120 rows, 99% leaves too few for a map, so the levels cannot share their scores."""
    p, labels = simulate(n, 4, kind)
    by_row = DrawsByRow(1, rows=n)
    by_probabilities = Draws.of

    def draws(self, p, ids, purpose="rule"):
        if ids is None:
            return by_probabilities(self, p, ids, purpose)
        return by_row.of(p, ids.astype(int), purpose)

    monkeypatch.setattr(Draws, "of", draws)
    given, judged = halves(n, seed=1)
    methods = named("topk", "pe", "prevalence", "ha+auto", "raps_tuned+top+auto", "saps+cross")
    contest = Contest(p, labels, seed=1)
    outcomes = []
    for method in [*methods, *own_methods(ByLevel)[1:3]]:
        form = {"+auto": {"recalibrate": "auto"}, "+cross": {"cross_fit": True}}.get(
            method.form, {}
        )
        for outcome in contest.outcomes(method, LEVELS):
            options = {**method.arguments, **form, "coverage": outcome.level, "seed": 1}
            fitted = fit_rule(p[given], labels[given], ids=given, **options)
            sets = fitted.predict_set(p[judged], ids=judged)
            assert outcome.map == (fitted.recalibration or "none")
            np.testing.assert_array_equal(outcome.sets.sizes, sets.sum(axis=1))
            covered = sets[np.arange(len(judged)), labels[judged]]
            np.testing.assert_array_equal(outcome.sets.covered, covered)
            outcomes.append(outcome)
    assert len(outcomes) == 8 * len(LEVELS)
    assert {outcome.map for outcome in outcomes} > {"none"}
    assert {outcome.exact_cut for outcome in outcomes} == {True, False}


@pytest.mark.parametrize(("own", "built_in"), [(Lac, "lac"), (RandomAps, "aps_random")])
def test_a_built_in_rule_written_as_a_users_class_gives_its_numbers(overconfident, own, built_in):
    methods = [*own_methods(own), *methods_of(built_in, own=False, rule=built_in)]
    for trials in trials_of(*overconfident, methods):
        assert len(trials) == 12
        for method in own_methods(own):
            np.testing.assert_equal(
                trials[method.name], trials[built_in + method.top + method.form]
            )


def test_the_last_bits_of_saturated_and_repeated_posteriors_change_no_result(sample):
    p, labels = sample(300)
    sharp = np.tile(p**25 / np.sum(p**25, axis=1, keepdims=True), (2, 1))
    elsewhere = sharp * (1 - 2e-16 * np.random.default_rng(0).integers(3, size=sharp.shape))
    methods = named("lac", "chow", "horiuchi", "aps_random", "saps+auto", "cr+cross")
    one, other = (trials_of(rounded(x), np.tile(labels, 2), methods) for x in (sharp, elsewhere))
    np.testing.assert_equal(one, other)


def test_mean_coverage_meets_each_level(simulate):
    methods = named("lac", "lac+auto", "lac+cross", "saps_tuned", "saps_tuned+auto")
    by_level = trials_of(*simulate(1200, 5, "overconfident"), methods, repeats=4)
    for level, trials in zip(LEVELS, by_level, strict=True):
        noise = np.sqrt(level * (1 - level) * (1 / 400 + 1 / 600) / 4)
        assert len(trials) == 5
        for trial in trials.values():
            assert trial["coverage"] > level - 3 * noise
            assert trial["mean_size_sd"] == pytest.approx(np.std(trial["sizes"], ddof=1))


def test_a_method_with_too_few_rows_has_no_trial(sample):
    """99 rows are enough for ha at 99%, but leave prevalence none to learn from."""
    by_level = trials_of(*sample(198), named("ha", "prevalence"))
    assert [list(trials) for trials in by_level] == [["ha", "prevalence"]] * 2 + [["ha"]]


def test_a_further_split_or_rule_measures_nothing_again(overconfident):
    first = Kept()
    before = trials_of(*overconfident, named("ha", "lac"), repeats=2, kept=first)
    second = Kept(earlier=first.used)
    after = trials_of(*overconfident, named("cr", "ha", "lac"), repeats=3, kept=second)
    assert (len(first.used), len(second.used)) == (4, 9)
    assert set(first.used) < set(second.used)
    assert after[0]["lac"]["sizes"][:2] == before[0]["lac"]["sizes"]


def test_the_examples_are_judged_rows_with_sets_of_one_two_and_three_classes(sample):
    p, labels = sample(400)
    examples = example_rows(p, labels, list("abcd"), seed=0)
    assert [len(row["set"].split(",")) for row in examples] == [1, 2, 3]
    for row in examples:
        assert row["row"] in halves(400, seed=0)[1]
        assert row["true_class"] == "abcd"[labels[row["row"]]]
        assert row["set"][1] == row["probabilities"][0] == "abcd"[p[row["row"]].argmax()]
    assert example_rows(p[:20], labels[:20], list("abcd"), seed=0) == []
