import numpy as np
import pandas as pd
import pytest
import sklearn
from packaging.version import Version
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from setrules.api.estimators.densities import gaussian_log_densities
from setrules.base.errors import InputError
from setrules.rules.rejection import distance_rejected
from setrules.study.selection import toy

STEP = 0.2
GRID = np.mgrid[-14:14:STEP, -14:14:STEP].reshape(2, -1).T
POINTS, LABELS = (array[300:] for array in toy.sample(0))  # unequal priors


def test_the_toy_posterior_at_a_known_point():
    found = toy.posteriors(np.array([[-1.0, 1.0]]))[0]
    assert found == pytest.approx([0.53085915, 0.05329683, 0.41584402], abs=1e-8)


def test_the_toy_sample_has_the_moments_of_the_toy_densities():
    points, labels = toy.sample(1)
    assert np.bincount(labels).tolist() == [500, 500, 500]
    for label, mass in enumerate(np.exp(toy.log_densities(GRID)).T * STEP**2):
        own = points[labels == label]
        assert mass.sum() == pytest.approx(1)
        assert own.mean(axis=0) == pytest.approx(mass @ GRID, abs=0.25)
        assert np.cov(own.T) == pytest.approx(np.cov(GRID.T, aweights=mass), rel=0.2, abs=0.15)


def test_one_threshold_applies_to_the_mixture_even_where_densities_underflow():
    log_densities = np.log([[0.4, 0.01], [0.01, 0.4]]) - 5000
    rejected = distance_rejected(log_densities, [0.9, 0.1], log_threshold=np.log(0.2) - 5000)
    assert rejected.tolist() == [False, True]


def test_a_threshold_per_class_applies_to_the_class_of_largest_density():
    log_densities = np.log([[0.3, 0.2], [0.1, 0.2], [0.5, 0.01]])
    rejected = distance_rejected(log_densities, log_threshold=np.log([0.5, 0.1]))
    assert rejected.tolist() == [True, False, False]


def test_zero_densities_and_zero_priors_count_for_nothing():
    rejected = distance_rejected([[-np.inf, 0], [0, -np.inf]], [1, 0], log_threshold=-9)
    assert rejected.tolist() == [True, False]


@pytest.mark.parametrize(
    ("log_densities", "priors", "log_threshold", "message"),
    [
        ([0, 0], [0.5, 0.5], 0, "shape"),
        ([[0, np.nan]], [0.5, 0.5], 0, "NaN"),
        ([[0, "low"]], [0.5, 0.5], 0, "must be numbers"),
        ([[0, 0]], None, 0, "needs the priors"),
        ([[0, 0]], [50, 50], 0, "sum to 1"),
        ([[0, 0]], [1], 0, "2 shares"),
        ([[0, 0]], None, [0, 0, 0], "each of the 2 classes"),
    ],
)
def test_bad_arguments_are_refused(log_densities, priors, log_threshold, message):
    with pytest.raises(InputError, match=message):
        distance_rejected(log_densities, priors, log_threshold=log_threshold)


@pytest.mark.parametrize(
    "classifier",
    [
        GaussianNB(),
        pytest.param(
            LinearDiscriminantAnalysis(store_covariance=True),
            marks=pytest.mark.xfail(
                Version(sklearn.__version__) < Version("1.9.1"),
                reason="Its posteriors divide the scatter by n - c, and its covariance_ by n.",
                strict=True,
            ),
        ),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.2),
        QuadraticDiscriminantAnalysis(reg_param=0.1),
    ],
)
def test_densities_integrate_to_one_and_give_the_classifiers_posteriors(classifier):
    classifier.fit(POINTS, LABELS)
    on_grid, _ = gaussian_log_densities(classifier, GRID)
    assert np.exp(on_grid).sum(axis=0) * STEP**2 == pytest.approx([1, 1, 1])
    log_densities, priors = gaussian_log_densities(classifier, POINTS)
    posteriors = softmax(log_densities + np.log(priors), axis=1)
    np.testing.assert_allclose(posteriors, classifier.predict_proba(POINTS), atol=1e-10)


def test_a_pipeline_on_a_frame_rejects_a_far_row_that_it_is_sure_about():
    frame = pd.DataFrame(POINTS, columns=["u", "v"])
    model = make_pipeline(StandardScaler(), GaussianNB()).fit(frame, LABELS)
    new = pd.DataFrame({"u": [-2.0, 40.0], "v": [0.0, 0.0]})
    assert model.predict_proba(new)[1].max() > 0.999
    rejected = distance_rejected(*gaussian_log_densities(model, new), log_threshold=-10)
    assert rejected.tolist() == [False, True]


@pytest.mark.parametrize(
    ("classifier", "columns", "asked", "message"),
    [
        (LogisticRegression(), [0, 1], [0, 1], "no Gaussian densities"),
        (LinearDiscriminantAnalysis(), [0, 1], [0, 1], "store_covariance"),
        (LinearDiscriminantAnalysis(solver="lsqr"), [0, 1, 1], [0, 1, 1], "singular"),
        (GaussianNB(), [0, 1], [0], "expecting 2 features"),
    ],
)
def test_densities_that_cannot_be_had_are_refused(classifier, columns, asked, message):
    classifier.fit(POINTS[:, columns], LABELS)
    with pytest.raises(InputError, match=message):
        gaussian_log_densities(classifier, POINTS[:, asked])
