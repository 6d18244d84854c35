"""The identity, for posteriors that come from a model trained elsewhere."""

from typing import Any

from setrules.base.errors import InputError
from setrules.base.posteriors import RowsOf
from setrules.study.classifiers.classifier import Classifier, Profile, SplitPosteriors
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.folds import Split

PROFILE = Profile("posteriors from a model trained elsewhere")


def build() -> Classifier:
    return _identity


def _identity(dataset: Dataset, split: Split, inner: list[Split], seed: int) -> SplitPosteriors:
    posteriors = dataset.features
    if posteriors.shape[1] != len(dataset.classes) or not (posteriors >= 0).all():
        raise InputError(
            "The classifier 'external' needs one column of probabilities for each class. "
            "It applies only to the entries of custom_posteriors."
        )
    scored = posteriors[split.scored]
    training: Any = RowsOf(posteriors, split.train)
    return SplitPosteriors(scored, scored, training, training)
