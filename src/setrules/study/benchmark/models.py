"""Posteriors for the benchmark's own datasets, from plain models that nothing here has tuned.

Reading stored scores is quicker than importing scikit-learn, so each model imports its own part.
"""

from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.splits import assign_folds
from setrules.study.benchmark.readers import STORED, TEXTS, Texts
from setrules.study.datasets.catalogue import Entry
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.readers import read_raw

MOST_TRAINING_ROWS = 10_000
MOST_CODES = 10  # PMLB does not say which columns are categories
# Of a logistic regression. Short of the optimum, it depends on the processor and the libraries.
_TOLERANCE = 1e-11
# Of each row against the penalty. That is scikit-learn's C, which its versions name differently.
_TEXT_WEIGHT = 20.0


def scored_rows(entry: Entry, raw: Path, model: str, seed: int) -> tuple[Floats, Ints]:
    """Posteriors of rows that the model was not trained on, and their labels."""
    if entry.reader in STORED:
        return STORED[entry.reader](entry, raw, model)
    if entry.reader in TEXTS:
        return _score_texts(*TEXTS[entry.reader](entry, raw))
    return _score_table(read_raw(entry, raw), model, seed)


def _score_texts(training: Texts, scored: Texts) -> tuple[Floats, Ints]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    regression = LogisticRegression(solver="newton-cg", tol=_TOLERANCE)
    model = make_pipeline(TfidfVectorizer(sublinear_tf=True), regression)
    weights = np.full(len(training), _TEXT_WEIGHT)
    model.fit(*zip(*training, strict=True), logisticregression__sample_weight=weights)
    texts, classes = zip(*scored, strict=True)
    return model.predict_proba(texts), np.searchsorted(model.classes_, classes)


def table_folds(dataset: Dataset, seed: int) -> Ints:
    """The fold of each row. A large table has more than two, of which only 0 and 1 are used."""
    count = max(2, -(-len(dataset.labels) // MOST_TRAINING_ROWS))
    return assign_folds(dataset.labels, dataset.groups, count, np.random.default_rng(seed))


def _score_table(dataset: Dataset, model: str, seed: int) -> tuple[Floats, Ints]:
    """Two folds, each scored by a model trained on the other."""
    features = dataset.features
    labels = dataset.labels
    folds = table_folds(dataset, seed)
    probabilities = np.zeros((len(labels), len(dataset.classes)))
    for training, scored in ((folds == 0, folds == 1), (folds == 1, folds == 0)):
        fitted = _TABLE_MODELS[model](features[training], labels[training], seed)
        probabilities[np.ix_(scored, fitted.classes_)] = fitted.predict_proba(features[scored])
    return probabilities[folds < 2], labels[folds < 2]


def _logistic(features: Floats, labels: Ints, seed: int) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    coded = [len(np.unique(column)) <= MOST_CODES for column in features.T]
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), coded), remainder=StandardScaler()
    )
    regression = LogisticRegression(solver="newton-cholesky", tol=_TOLERANCE)
    return make_pipeline(columns, regression).fit(features, labels)


def _boosting(features: Floats, labels: Ints, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    # Its validation split needs two rows of each class. With no penalty, rare classes diverge.
    can_stop = bool(np.unique(labels, return_counts=True)[1].min() > 1)
    model = HistGradientBoostingClassifier(
        early_stopping=can_stop, l2_regularization=1, random_state=seed
    )
    return model.fit(features, labels)


_TABLE_MODELS = {"logistic": _logistic, "boosting": _boosting}
