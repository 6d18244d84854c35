import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from setrules.base.errors import InputError
from setrules.base.scaling import MAX_CATEGORIES
from setrules.study.datasets.dataset import Dataset

NAN = np.nan


def scaled(features, n_train, categorical=(), is_image=False):
    features = np.asarray(features)
    n, d = features.shape
    dataset = Dataset(
        classes=("a", "b"),
        features=features,
        labels=np.arange(n) % 2,
        is_test=np.arange(n) >= n_train,
        groups=np.arange(n),
        categorical=np.isin(np.arange(d), categorical),
        is_image=is_image,
    )
    return dataset.scaler(np.arange(n_train)).transform(features)


def test_ranges_and_constants_come_from_the_training_rows_alone():
    features = [[0, 7, 10], [4, 7, 30], [1, 7, 20], [8, 9, 0]]
    assert_array_equal(scaled(features, 3), [[-1, -1], [1, 1], [-0.5, 0], [3, -2]])


def test_pixels_share_one_scale_and_bytes_do_not_wrap():
    pixels = np.array([[0, 100, 5], [250, 150, 5]], dtype=np.uint8)
    assert_allclose(scaled(pixels, 2, is_image=True), [[-1, -0.2], [1, 0.2]])


def test_a_missing_number_becomes_the_training_median():
    features = [[0, NAN], [1, NAN], [4, NAN], [NAN, NAN], [NAN, 1], [100, 2]]
    assert_array_equal(scaled(features, 4)[:5], [[-1], [-0.5], [1], [-0.5], [-0.5]])


def test_categories_are_one_hot_with_missing_as_a_value_and_unseen_as_none():
    features = [[2, 1], [0, 1], [NAN, 1], [5, 3]]
    expected = [[-1, 1, -1], [1, -1, -1], [-1, -1, 1], [-1, -1, -1]]
    assert_array_equal(scaled(features, 3, categorical=(0, 1)), expected)


def test_only_the_commonest_categories_get_a_feature():
    codes = np.r_[np.arange(500), 499][:, None]
    result = scaled(codes, 501, categorical=(0,))
    assert result.shape == (501, MAX_CATEGORIES)
    assert result[-1].max() == 1


def test_extreme_values_stay_finite():
    result = scaled([[-1e308, 0], [1e308, 1e-300], [0, 1e300]], 2)
    assert_array_equal(result, [[-1, -1], [1, 1], [0, 1e6]])


def test_constant_features_alone_are_refused():
    with pytest.raises(InputError, match="Every feature is constant on the 2 training rows"):
        scaled([[1, 2], [1, 2], [3, 4]], 2)
