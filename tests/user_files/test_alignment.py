import itertools

import numpy as np
import pytest
from scipy.special import softmax

from setrules.base.alignment import better_order, misalignment


def model(rows, shares, signal=2.0, sharpness=1.0, assumed_shares=None, seed=0):
    """Probabilities and labels. They are calibrated unless sharpened, or the shares are wrong."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), rows, p=shares)
    evidence = random.normal(size=(rows, len(shares)))
    evidence[np.arange(rows), labels] += signal
    prior = np.log(shares if assumed_shares is None else assumed_shares)
    return softmax(sharpness * signal * evidence + prior, axis=1), labels


def even(classes):
    return np.full(classes, 1 / classes)


def test_rotated_columns_are_named_in_the_order_that_fits():
    probabilities, labels = model(150, even(3))
    cause = misalignment(probabilities[:, [2, 0, 1]], labels, ["ash", "elm", "oak"])
    assert "in the order 'oak', 'ash', 'elm'" in cause


def test_two_exchanged_columns_are_found_among_many():
    probabilities, labels = model(1000, even(10))
    order = [0, 1, 7, 3, 4, 5, 6, 2, 8, 9]
    assert better_order(probabilities[:, order], labels, range(10)).tolist() == order


def test_a_thousand_classes_sorted_as_text_are_found():
    probabilities, labels = model(400, even(1000), signal=4)
    as_text = sorted(range(1000), key=str)
    order = better_order(probabilities[:, as_text], labels, range(1000))
    assert np.argsort(order).tolist() == as_text


def test_a_rare_event_is_judged_by_its_probabilities_and_not_the_top_class():
    probabilities, labels = model(3000, [0.98, 0.02], signal=0.8)
    assert not probabilities.argmax(axis=1).any()
    assert misalignment(probabilities, labels, "ab") is None
    assert "order 'b', 'a'" in misalignment(probabilities[:, ::-1], labels, "ab")


@pytest.mark.parametrize("classes", [2, 3, 30])
def test_shuffled_rows_say_nothing(classes):
    probabilities, labels = model(600, even(classes))
    assert "say nothing" in misalignment(probabilities, labels[::-1], range(classes))
    probabilities, labels = model(1500, even(classes))
    assert "say nothing" in misalignment(probabilities, labels[::-1], range(classes), if_sure=True)


def test_a_model_near_chance_and_far_too_confident_is_doubted_but_not_refused():
    doubted = 0
    for seed, (rows, classes) in enumerate([(150, 10), (500, 50), (2000, 2)] * 30):
        probabilities, labels = model(rows, even(classes), 0.15, sharpness=10, seed=seed)
        assert misalignment(probabilities, labels, range(classes), if_sure=True) is None
        doubted += misalignment(probabilities, labels, range(classes)) is not None
    assert doubted


def test_ten_rows_and_rows_of_no_class_give_no_evidence():
    probabilities, labels = model(500, even(2), signal=4)
    assert misalignment(probabilities[:10], 1 - labels[:10], "ab") is None
    assert misalignment(probabilities, np.where(np.arange(500) < 400, 2, labels), "ab") is None


def test_rows_of_one_class_and_a_constant_model_pass():
    probabilities, labels = model(2000, even(3))
    assert misalignment(probabilities[labels == 1], labels[labels == 1], "abc") is None
    assert misalignment(np.tile([0.8, 0.1, 0.1], (2000, 1)), labels, "abc") is None


def test_weak_imbalanced_and_miscalibrated_models_pass():
    grid = itertools.product((40, 150, 1000), (2, 3, 10), (0.1, 0.4, 1.5), (0.3, 1, 3))
    for seed, (rows, classes, signal, sharpness) in enumerate(grid):
        shares = softmax(np.linspace(0, -4, classes))
        for assumed in (shares, even(classes), shares[::-1]):
            probabilities, labels = model(rows, shares, signal, sharpness, assumed, seed)
            assert misalignment(probabilities, labels, range(classes)) is None
