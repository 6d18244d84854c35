"""The posteriors of the local rule, for any classifier of numeric features."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import validate_data

from setrules.api.wrapper import posteriors_over
from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.base.seeds import derive_seed
from setrules.rules.local import fit_local
from setrules.rules.neighbours import NEIGHBOURS, nearest
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.folds import inner_splits

_INNER_FOLDS = 3


class LocalPosteriors(ClassifierMixin, BaseEstimator):
    """Blends a classifier's posteriors with a neighbour vote, by weights fitted out of fold."""

    def __init__(self, estimator: Any, seed: int = 0) -> None:
        self.estimator = estimator
        self.seed = seed

    def fit(self, X: Any, y: NDArray[Any]) -> Self:
        features = self._numbers(X, reset=True)
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        (n, d), rows = features.shape, np.arange(len(features))
        names = tuple(map(str, self.classes_))
        data = Dataset(names, features, self.labels_, np.zeros(n, bool), rows, np.zeros(d, bool))
        self.scaler_ = data.scaler(rows)
        self.references_ = self.scaler_.transform(features)
        splits = inner_splits(data, rows, _INNER_FOLDS, derive_seed(self.seed, "folds"))
        self.k_ = min(NEIGHBOURS, *(len(split.train) for split in splits))
        parts = []
        for split in splits:
            model = clone(self.estimator).fit(_safe_indexing(X, split.train), y[split.train])
            p = posteriors_over(self.classes_, model, _safe_indexing(X, split.scored))
            voters = self._voters(self.references_[split.scored], split.train)
            parts.append((p, *voters, self.labels_[split.scored]))
        self.blend_ = fit_local(*map(np.concatenate, zip(*parts, strict=True)))
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict_proba(self, X: Any) -> Floats:
        scaled = self.scaler_.transform(self._numbers(X, reset=False))
        p = posteriors_over(self.classes_, self.estimator_, X)
        return self.blend_.posteriors(p, *self._voters(scaled, slice(None)))

    def _voters(self, queries: Floats, among: Ints | slice) -> tuple[Ints, Floats]:
        positions, distances = nearest(queries, self.references_[among], self.k_)
        return self.labels_[among][positions], distances

    def _numbers(self, X: Any, reset: bool) -> Floats:
        try:
            return validate_data(
                self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
            )
        except ValueError as error:
            raise InputError(f"The rule local needs numeric features: {error}") from error
