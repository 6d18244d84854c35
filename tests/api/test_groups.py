"""Groups, subgroups and cross-conformal sets."""

import numpy as np
import pandas as pd
import pytest
from crepes import ConformalClassifier
from mapie.classification import CrossConformalClassifier
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import setrules
from setrules import InputError, InputWarning, LimitClassifier, SetClassifier

X, Y = make_classification(1500, 6, n_informative=4, n_classes=3, random_state=0)
SITES = np.array(["north", "south", "west"])[np.arange(1500) % 3]
OLD, NEW = slice(251), slice(251, None)


def covered(sets, labels):
    return sets[np.arange(len(labels)), labels]


def patients(rng, count):
    """Hard patients have few rows, so that rows taken as independent flatter a new patient."""
    ease = rng.random(count)
    groups = np.repeat(np.arange(count), 1 + (20 * ease**2).astype(int))
    true = np.clip(ease[groups] + rng.normal(0, 0.02, len(groups)), 0.001, 0.999)
    return np.c_[true, 1 - true], np.zeros(len(groups), int), groups


def new_patients_coverages(fit, count, repeats):
    rng = np.random.default_rng(0)
    new, labels, groups = patients(rng, 1500)
    for _ in range(repeats):
        hits = covered(fit(*patients(rng, count)).predict_set(new), labels)
        yield np.mean(np.bincount(groups, hits) / np.bincount(groups))


@pytest.mark.filterwarnings("ignore::setrules.InputWarning")
class TestGroups:
    @pytest.mark.parametrize("options", [{}, {"per_class": True}, {"break_ties": True}], ids=str)
    def test_a_new_group_is_covered(self, options):
        def mean(grouped):
            def fit(p, labels, groups):
                groups = groups if grouped else None
                return setrules.fit_rule(p, labels, "lac", coverage=0.9, groups=groups, **options)

            return np.mean(list(new_patients_coverages(fit, 30, 100)))

        assert mean(grouped=False) < 0.8
        assert 0.885 < mean(grouped=True) < 0.94

    @pytest.mark.parametrize("kind", ["confidence", "limits"])
    def test_a_confidence_holds_for_new_groups(self, kind):
        def fit(p, labels, groups):
            if kind == "limits":
                return setrules.fit_limits(p, labels, error=0.1, groups=groups)
            return setrules.fit_rule(p, labels, "lac", coverage=0.9, confidence=0.95, groups=groups)

        assert sum(found < 0.9 for found in new_patients_coverages(fit, 100, 60)) <= 7

    def test_groups_of_one_row_change_no_cut(self, sample):
        p, labels = sample(199)
        for level in (0.5, 0.9, 0.95):
            cuts = {
                setrules.fit_rule(p, labels, "lac", coverage=level, groups=groups).threshold
                for groups in (None, range(199))
            }
            assert len(cuts) == 1

    def test_the_cut_is_where_the_weight_reaches_the_level(self):
        true = np.array(
            [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3]
        )  # weights 1/4 x 4, 1/2 x 2 and 1, over 4
        p, groups = np.c_[true, 1 - true], list("aaaabbc")
        for level, cut in ((0.25, 0.6), (0.3, 0.5), (0.5, 0.4), (0.75, 0.3)):
            rule = setrules.fit_rule(p, [0] * 7, "lac", coverage=level, groups=groups)
            assert rule.threshold == np.nextafter(cut, 0)
        with pytest.raises(InputError, match="at least 4 calibration groups, and there are 3"):
            setrules.fit_rule(p, [0] * 7, "lac", coverage=0.8, groups=groups)

    @pytest.mark.parametrize("options", [{}, {"cv": 5}, {"rule": "local"}, {"rule": "pe"}], ids=str)
    def test_no_split_divides_a_subject(self, options):
        rng = np.random.default_rng(0)
        subjects = np.repeat(np.arange(600), 5)
        features = rng.normal(size=(600, 3))[subjects] + rng.normal(0, 0.001, (3000, 3))
        labels = rng.integers(3, size=600)[subjects]  # only memory can tell them
        model = SetClassifier(KNeighborsClassifier(3), **options)
        model.fit(features[:1500], labels[:1500], groups=subjects[:1500])
        assert covered(model.predict_set(features[1500:]), labels[1500:]).mean() > 0.85


def test_repeated_ids_are_refused_unless_groups_are_given(sample, recwarn):
    p, labels = sample(100)
    ids = [f"patient {row // 2}" for row in range(100)]
    assert setrules.fit_rule(p, labels, coverage=0.9, ids=ids, groups=ids).expected["groups"] == 50
    assert not recwarn
    with pytest.raises(InputError, match="Ids repeat"):
        setrules.fit_rule(p, labels, coverage=0.9, ids=ids)
    with pytest.raises(InputError, match="Ids repeat"):
        LimitClassifier(GaussianNB(), error=0.3).fit(p, labels, ids)


def test_groups_are_routed_to_the_estimator_and_through_it():
    with config_context(enable_metadata_routing=True):
        inner = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=GroupKFold(2))
        outer = GridSearchCV(SetClassifier(inner), {"rule": ["ha"]}, cv=GroupKFold(2))
        outer.fit(X, Y, groups=np.arange(1500) // 5)
    assert outer.best_estimator_.rule_.expected["groups"] == 75


def test_by_equals_crepes(sample):
    p, labels = sample(1500)
    ours = setrules.fit_rule(p[:1000], labels[:1000], "lac", coverage=0.9, by=SITES[:1000])
    theirs = ConformalClassifier().fit(-covered(p[:1000], labels[:1000]), bins=SITES[:1000])
    expected = theirs.predict_set(-p[1000:], bins=SITES[1000:], confidence=0.9, smoothing=False)
    np.testing.assert_array_equal(ours.predict_set(p[1000:], by=SITES[1000:]), expected)


@pytest.mark.parametrize("options", [{}, {"per_class": True}, {"groups": np.arange(1500) // 6}])
def test_by_is_a_rule_for_each_subgroup_also_after_a_trip_through_a_file(sample, tmp_path, options):
    p, labels = sample(1500)
    numbers = np.arange(1500) % 3
    setrules.fit_rule(p, labels, coverage=0.9, by=numbers, **options).save(tmp_path / "rule.json")
    rule = setrules.load_rule(tmp_path / "rule.json")
    sets = rule.predict_set(p, by=numbers * 1.0)
    for number in range(3):
        own = numbers == number
        part = {key: x[own] if np.ndim(x) else x for key, x in options.items()}
        alone = setrules.fit_rule(p[own], labels[own], coverage=0.9, **part)
        np.testing.assert_array_equal(sets[own], alone.predict_set(p[own]))
        np.testing.assert_array_equal(rule.threshold[str(number)], alone.threshold)


def test_a_thin_or_unseen_subgroup_gets_full_sets_and_a_warning(sample):
    p, labels = sample(100)
    with pytest.warns(InputWarning, match="'thin' has 5. Such a subgroup gets full sets"):
        rule = setrules.fit_rule(p, labels, coverage=0.9, by=["thin"] * 5 + ["wide"] * 95)
    with pytest.warns(InputWarning, match="no cut for the subgroup 'new', which"):
        sets = rule.predict_set([[1, 0, 0, 0]] * 3, by=["thin", "new", "wide"])
    assert sets.sum(axis=1).tolist() == [4, 4, 1]


def test_only_a_whole_number_loses_its_point_zero(sample):
    rule = setrules.fit_rule(*sample(100), coverage=0.9, by=["2.1.0", "2.1", "v1.0", 2.0, "2"] * 20)
    assert set(rule.threshold) == {"2.1.0", "2.1", "v1.0", "2"}


def test_learning_costs_no_subgroup_its_cut(sample):
    with pytest.warns(InputWarning, match="too few rows to spare for recalibration"):
        rule = setrules.fit_rule(
            *sample(120), coverage=0.9, by=np.arange(120) % 12, recalibrate="temperature"
        )
    assert len(rule.threshold) == 12


def test_by_may_name_a_column_of_the_features():
    frame = pd.DataFrame(X).add_prefix("x").assign(site=np.arange(1500) % 2)
    named, given = (SetClassifier(GaussianNB()).fit(frame, Y, by=x) for x in ("site", frame.site))
    np.testing.assert_array_equal(named.predict_set(frame), given.predict_set(frame, by=frame.site))
    assert named.rule_.goal == given.rule_.goal == {"coverage": 0.9, "by": "site"}
    with pytest.raises(InputError, match="needs each row's"):
        given.predict_set(frame)


def test_cv_equals_mapie():
    folds = KFold(5, shuffle=True, random_state=0)
    ours = SetClassifier(LogisticRegression(), "lac", coverage=0.9, cv=folds).fit(X[OLD], Y[OLD])
    theirs = CrossConformalClassifier(LogisticRegression(), confidence_level=0.9, cv=folds)
    expected = theirs.fit_conformalize(X[OLD], Y[OLD]).predict_set(X[NEW], agg_scores="crossval")[1]
    np.testing.assert_array_equal(ours.predict_set(X[NEW]), expected[:, :, 0])
    listed = SetClassifier(LogisticRegression(), "lac", cv=list(folds.split(X[OLD])))
    np.testing.assert_array_equal(listed.fit(X[OLD], Y[OLD]).predict_set(X[NEW]), expected[:, :, 0])


@pytest.mark.parametrize(
    ("n", "keys", "proven"),
    [
        (50, {}, "66.9%"),
        (1000, {}, "79.2%"),
        (1000, {"groups": np.arange(1000) // 20}, "66.9%"),
        (1000, {"by": np.arange(1000) < 50}, "66.9%"),
    ],
)
def test_cv_states_the_bound_for_its_rows_and_folds(n, keys, proven):
    model = SetClassifier(GaussianNB(), cv=5).fit(X[:n], Y[:n], **keys)
    assert f"proves only {proven}," in model.rule_.guarantee


@pytest.mark.parametrize("with_ids", [False, True])
def test_cv_gives_a_row_one_draw(with_ids):
    rng = np.random.default_rng(0)
    hits = []
    for _ in range(40):
        old, new = np.split(rng.permutation(1500), [500])
        model = SetClassifier(GaussianNB(), "aps_random", cv=5)
        model.fit(X[old], Y[old], old if with_ids else None)
        sets = model.predict_set(X[new], new)
        hits.append(covered(sets, Y[new]).mean())
    assert np.mean(hits) == pytest.approx(0.9, abs=0.012)
    np.testing.assert_array_equal(model.predict_set(X[new[5:9]], new[5:9]), sets[5:9])


@pytest.mark.parametrize("kind", ["text", "sparse"])
def test_cv_draws_for_rows_of_any_kind(kind):
    words = [" ".join(f"w{j}_{round(x)}".replace("-", "m") for j, x in enumerate(r)) for r in X]
    classifier = make_pipeline(CountVectorizer(), MultinomialNB())
    if kind == "sparse":
        words = CountVectorizer().fit_transform(words)
        classifier = MultinomialNB()
    model = SetClassifier(classifier, "aps_random", cv=3).fit(words[:750], Y[:750])
    sets = model.predict_set(words[750:])
    assert covered(sets, Y[750:]).mean() == pytest.approx(0.9, abs=0.04)
    np.testing.assert_array_equal(model.predict_set(words[760:770]), sets[10:20])


def test_cv_refuses_new_rows_that_lack_the_ids_that_it_drew_from():
    model = SetClassifier(GaussianNB(), "raps", cv=2).fit(X[OLD], Y[OLD], range(251))
    for ids in (None, ["a", "", "c"]):
        with pytest.raises(InputError, match="every row needs one"):
            model.predict_set(X[:3], ids)


@pytest.mark.parametrize("options", [{"rule": "raps"}, {"rule": "lac", "per_class": True}], ids=str)
def test_cv_covers_each_subgroup(options):
    rng, hits = np.random.default_rng(0), []
    for _ in range(15):
        old, new = np.split(rng.permutation(1500), [450])
        model = SetClassifier(GaussianNB(), cv=3, **options).fit(X[old], Y[old], old, by=SITES[old])
        found = covered(model.predict_set(X[new], new, by=SITES[new]), Y[new])
        hits.append([found[SITES[new] == site].mean() for site in np.unique(SITES)])
    assert np.mean(hits, axis=0) == pytest.approx(0.91, abs=0.03)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (SetClassifier(GaussianNB(), cv=5, confidence=0.9), {}, "cv with confidence"),
        (SetClassifier(GaussianNB(), "pe", cv=5), {}, "cv with a rule that learns"),
        (SetClassifier(GaussianNB(), cv=5, mean_size=2), {}, "cv needs a coverage"),
        (SetClassifier(FrozenEstimator(GaussianNB().fit(X, Y)), cv=5), {}, "needs an unfitted one"),
        (SetClassifier(GaussianNB(), cv=1), {}, "from 2"),
        (SetClassifier(GaussianNB(), cv=ShuffleSplit(3)), {}, "in one of two or more folds"),
        (SetClassifier(GaussianNB(), cv=[([0], [1])]), {}, "all the rows outside its fold"),
        (SetClassifier(GaussianNB(), mean_size=2), {"by": SITES}, "`by` .* needs a coverage"),
        (SetClassifier(GaussianNB()), {"by": "site"}, "Unknown column of X"),
        (SetClassifier(GaussianNB()), {"groups": [1, 2]}, r"must have shape \(1500,\)"),
        (SetClassifier(GaussianNB()), {"groups": [None] * 1500}, "index 0 is missing"),
        (LimitClassifier(GaussianNB(), error=0.1), {"by": SITES}, "no guarantee with `by`"),
    ],
)
def test_what_has_no_guarantee_is_refused_by_name(model, keys, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, Y, **keys)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_folds_that_divide_groups_are_refused():
    with pytest.raises(InputError, match="divides groups"):
        SetClassifier(GaussianNB(), cv=KFold(5)).fit(X, Y, groups=SITES)
