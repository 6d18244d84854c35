from dataclasses import replace

import numpy as np
import pytest

from setrules.base.posteriors import load_posteriors
from setrules.base.storage import read_arrays
from setrules.compare.evaluator import areas
from setrules.curves.bootstrap import Resamples
from setrules.curves.exact import AREAS
from setrules.curves.outcomes import Nested
from setrules.curves.scored_rows import ScoredRows
from setrules.rules.registry import resolve_rule
from setrules.study.classifiers.steps import neighbours, train
from setrules.study.datasets.dataset import save_dataset
from setrules.study.datasets.readers import load_embedded
from setrules.study.selection.as_published import pe_in_hindsight
from setrules.study.selection.evaluators import cached_evaluator
from setrules.study.selection.names import PROTOCOLS
from setrules.study.settings import Settings

LEARNED_RULES = ("pe", "pe_star", "local", "knn")


def outcomes_of(dataset, folder):
    """From features to the learned rules' sets, through the pipeline's own steps."""
    shared = {"dataset": "d", "prepared": folder / "d.npz", "seed": 0, "folds": 3, "inner_folds": 2}
    save_dataset(shared["prepared"], dataset)
    cached, near = ({p: folder / f"{kind}-{p}.npz" for p in PROTOCOLS} for kind in "pn")
    train.main(classifier="svm", settings=Settings().of_classifier("svm"), **shared, **cached)
    neighbours.main(**shared, **near)
    posteriors = {p: load_posteriors(path) for p, path in cached.items()}
    paper, heldout = (cached_evaluator(posteriors[p], 11, read_arrays(near[p])) for p in PROTOCOLS)
    outcomes = {name: heldout.outcome(resolve_rule(name)) for name in LEARNED_RULES}
    return posteriors, pe_in_hindsight(resolve_rule("pe"), paper)[1], outcomes


@pytest.fixture(scope="module")
def vowel(tmp_path_factory):
    return outcomes_of(load_embedded("vowel"), tmp_path_factory.mktemp("vowel"))


def test_changing_the_scored_labels_changes_no_heldout_prediction(vowel, tmp_path):
    dataset = load_embedded("vowel")
    wrong = np.where(dataset.is_test, (dataset.labels + 3) % 11, dataset.labels)
    posteriors, hindsight, outcomes = vowel
    posteriors_after, hindsight_after, after = outcomes_of(replace(dataset, labels=wrong), tmp_path)

    np.testing.assert_array_equal(
        posteriors["heldout"].probabilities, posteriors_after["heldout"].probabilities
    )
    assert set(outcomes) == set(LEARNED_RULES)
    for rule, outcome in outcomes.items():
        changed = after[rule]
        if isinstance(outcome, Nested):
            np.testing.assert_array_equal(outcome.rows.scores, changed.rows.scores)
            np.testing.assert_array_equal(outcome.by_column, changed.by_column)
        else:
            np.testing.assert_array_equal(outcome.sizes, changed.sizes)
    # The test can tell: the paper's protocol does look at those labels.
    assert hindsight["lambdas"] != hindsight_after["lambdas"]


def test_local_rules_start_from_the_base_classifiers_accuracy(vowel):
    posteriors, _, outcomes = vowel
    own = posteriors["heldout"]
    accuracy = np.mean(own.probabilities.argmax(axis=1) == own.labels)
    assert {outcome.curve.accuracy for outcome in outcomes.values()} == {accuracy}


def test_only_a_rule_that_tunes_a_number_gets_fewer_rows_of_a_large_table(vowel):
    rows = np.arange(3000)
    table = np.broadcast_to(1 / 1000, (len(rows), 1000))
    training = {"training_labels": rows % 1000, "training_rows": rows, "training_folds": 0 * rows}
    large = replace(
        vowel[0]["heldout"], classes=tuple(range(1000)), training_probabilities=table, **training
    )
    (tuning,), (voting,) = (
        cached_evaluator(large, 11).folds(resolve_rule(name)) for name in ("pe", "knn")
    )
    assert len(set(tuning.training.ids)) == 1000
    # Labels that take turns must all be seen, which every third row would not do.
    assert np.bincount(tuning.training.ids % 3, minlength=3).min() > 280
    np.testing.assert_array_equal(voting.training.ids, rows)


@pytest.mark.parametrize("rule", LEARNED_RULES)
def test_resampled_areas_are_those_of_the_resampled_rows(vowel, rule):
    outcome, resamples = vowel[2][rule], Resamples(462, 1, seed=0)
    drawn = np.repeat(np.arange(462), np.rint(462 * resamples.means(np.eye(462))[:, 0]).astype(int))
    if isinstance(outcome, Nested):
        rows, unaligned = (
            given and ScoredRows(*(values[drawn] for values in vars(given).values()))
            for given in (outcome.rows, outcome.unaligned)
        )
        expected = areas(replace(outcome, rows=rows, unaligned=unaligned))
    else:
        expected = areas(
            replace(outcome, sizes=outcome.sizes[:, drawn], ranks=outcome.ranks[drawn])
        )
    for area in AREAS:
        assert outcome.resampled_areas(resamples)[area] == pytest.approx(expected[area])
