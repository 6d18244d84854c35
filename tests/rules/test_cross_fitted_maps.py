from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from setrules.rules.aim import Aim
from setrules.rules.recalibration.choice import Recalibrator
from setrules.rules.recalibration.maps import NO_MAP
from tests.scoring import labelled


def biased(p, y):
    return labelled(softmax(2 * np.log(p) + [5, 0, 0, 0], axis=1), y)


@pytest.mark.parametrize("enough", [150, 3000])
@pytest.mark.parametrize("groups", [None, np.arange(450) // 5])
def test_no_row_is_mapped_by_a_fit_that_saw_its_fold(sample, monkeypatch, enough, groups):
    monkeypatch.setattr(Recalibrator, "enough_rows", staticmethod(lambda classes: enough))
    rows = replace(biased(*sample(450)), groups=groups)
    found = Recalibrator("matrix").cross_fit(rows, Aim(0.9))
    assert found.probabilities.shape == (450, 4)
    assert not found.chosen_among_several
    if groups is not None:
        assert len(set(zip(groups, found.folds, strict=True))) == 90
    held = found.folds == 1
    relabelled = replace(rows, labels=np.where(held, 0, rows.labels))
    other = Recalibrator("matrix").cross_fit(relabelled, Aim(0.9))
    np.testing.assert_allclose(other.probabilities[held], found.probabilities[held], atol=1e-6)
    assert not np.allclose(other.probabilities[~held], found.probabilities[~held], atol=1e-2)


def test_auto_takes_a_map_for_a_biased_model_and_none_for_true_posteriors(sample):
    p, y = sample(2000)
    mended = Recalibrator("auto").cross_fit(biased(p, y), Aim(0.9))
    assert "matrix" in mended.map.name
    assert mended.chosen_among_several
    assert np.abs(mended.probabilities - p).mean() < 0.05
    left = Recalibrator("auto").cross_fit(labelled(p, y), Aim(0.9))
    assert (left.map, left.chosen_among_several) == (NO_MAP, False)
    np.testing.assert_array_equal(left.probabilities, p)


@pytest.mark.parametrize(("n", "has_map"), [(148, False), (149, True)])
def test_a_cut_that_would_rest_on_the_lowest_score_gets_no_map(sample, n, has_map):
    found = Recalibrator("matrix").cross_fit(biased(*sample(n)), Aim(0.99))
    assert (found.map != NO_MAP) == has_map


def test_the_method_none_gives_no_map(sample):
    rows = biased(*sample(300))
    assert Recalibrator("none").fit(rows, Aim(0.9)) == NO_MAP
    assert Recalibrator("none").cross_fit(rows, Aim(0.9)).map == NO_MAP


def test_labels_that_run_in_a_cycle_of_three_are_in_every_fold(sample):
    rows = labelled(sample(300)[0], np.arange(300) % 3)
    folds = Recalibrator("none").cross_fit(rows, Aim(0.9)).folds
    assert len(set(zip(folds, rows.labels, strict=True))) == 9
