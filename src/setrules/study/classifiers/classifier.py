"""A classifier on one split: scale the features, fit a model, calibrate its outputs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import scipy

from setrules.base.arrays import Bools, Floats, Ints
from setrules.base.errors import InputError, warn
from setrules.base.names import unknown_name
from setrules.study.classifiers.outputs import Outputs, Task, TrainingRows
from setrules.study.datasets.dataset import Dataset
from setrules.study.datasets.folds import Split

CALIBRATION_SETTINGS = ("pairwise", "sigmoid", "temperature", "isotonic", "none")
_LOG_OF_ZERO = np.log(1e-12)  # finite, or one sure mistake would decide a whole calibration


@dataclass(frozen=True)
class Profile:
    """What the report says of a model, and what the scheduler expects of its jobs.

    `length` is relative to a Bayes classifier's job. `memory_mb` is what the model needs for a
    number of rows, besides a few copies of their features and posteriors.
    """

    description: str
    length: int = 1
    memory_mb: Callable[[float], float] = lambda rows: 500


class SplitPosteriors(NamedTuple):
    """Posteriors of a split's scored rows, and of its training rows in two ways."""

    scored: Floats
    uncalibrated: Floats
    in_sample: Floats
    out_of_fold: Floats
    notes: tuple[str, ...] = ()


# Takes the dataset, a split, the inner splits of its training rows and a seed.
Classifier = Callable[[Dataset, Split, list[Split], int], SplitPosteriors]


@dataclass(frozen=True)
class CalibratedModel:
    """A `Classifier` made of a model and a calibration fitted on its out-of-fold outputs."""

    fit: Callable[[Task], Outputs]
    gives: Literal["probabilities", "log probabilities", "decision values"]
    calibration: str
    uses_components: bool = False

    def __post_init__(self) -> None:
        if self.calibration not in CALIBRATION_SETTINGS:
            raise unknown_name("calibration", self.calibration, CALIBRATION_SETTINGS)
        if self.calibration == "none" and self.gives == "decision values":
            others = ", ".join(name for name in CALIBRATION_SETTINGS if name != "none")
            raise InputError(
                "This classifier gives decision values, not probabilities, so its calibration "
                f"cannot be 'none'. Choose one of {others}."
            )

    def __call__(
        self, dataset: Dataset, split: Split, inner: list[Split], seed: int
    ) -> SplitPosteriors:
        present, labels = np.unique(dataset.labels[split.train], return_inverse=True)
        if len(present) == 1:
            sure, sure_in_training = np.ones((len(split.scored), 1)), np.ones((len(labels), 1))
            result = SplitPosteriors(sure, sure, sure_in_training, sure_in_training)
        else:
            training, scored = self._features(dataset, split)
            classes = tuple(dataset.classes[label] for label in present)
            position = split.train.searchsorted
            folds = [Split(position(fold.train), position(fold.scored)) for fold in inner]
            task = Task(TrainingRows(training, labels, classes, seed), folds, scored)
            result = self._calibrate(self.fit(task), labels)
        *narrow, notes = result
        wide = [np.zeros((len(part), len(dataset.classes))) for part in narrow]
        for all_columns, part in zip(wide, narrow, strict=True):
            all_columns[:, present] = part
        return SplitPosteriors._make([*wide, _missing_class_notes(dataset, split, inner) + notes])

    def _features(self, dataset: Dataset, split: Split) -> tuple[Floats, Floats]:
        scaler = dataset.scaler(split.train)
        training = scaler.transform(dataset.features[split.train])
        scored = scaler.transform(dataset.features[split.scored])
        if self.uses_components and 0 < dataset.components < training.shape[1]:
            mean = training.mean(axis=0)
            training -= mean
            axes = np.linalg.eigh(training.T @ training).eigenvectors
            leading = axes[:, ::-1][:, : dataset.components].copy()
            return training @ leading, (scored - mean) @ leading
        return training, scored

    def _calibrate(self, outputs: Outputs, labels: Ints) -> SplitPosteriors:
        unseen = np.isnan(outputs.out_of_fold)
        lowest = np.nanmin(outputs.out_of_fold, axis=1, keepdims=True)
        filled = np.where(unseen, lowest, outputs.out_of_fold)
        # A row whose class its inner fit never saw says nothing about that fit's confidence.
        usable = ~unseen[np.arange(len(labels)), labels]
        notes = outputs.notes
        calibrated = self._uncalibrated
        if self.calibration != "none" and not usable.any():
            notes += ("Not calibrated: no class has rows in more than one inner fold.",)
        elif self.calibration != "none":
            # Imported here, so that uncalibrated jobs need not load SciPy's optimisers.
            from setrules.study.classifiers.score_maps import SCORE_MAPS

            mapping = SCORE_MAPS[self.calibration](self._scores(filled[usable]), labels[usable])

            def calibrated(values: Floats) -> Floats:
                return mapping(self._scores(values))

        return SplitPosteriors(
            scored=calibrated(outputs.scored),
            uncalibrated=self._uncalibrated(outputs.scored),
            in_sample=calibrated(outputs.in_sample),
            out_of_fold=_without(unseen, calibrated(filled)),
            notes=notes,
        )

    def _uncalibrated(self, values: Floats) -> Floats:
        return values if self.gives == "probabilities" else scipy.special.softmax(values, axis=1)

    def _scores(self, values: Floats) -> Floats:
        if self.gives != "probabilities":
            return values
        logs = np.log(values, where=values > 0, out=np.zeros_like(values))
        floor = np.minimum(logs.min(axis=1, keepdims=True) - 1, _LOG_OF_ZERO)
        return np.where(values > 0, logs, floor)


def _missing_class_notes(dataset: Dataset, split: Split, inner: list[Split]) -> tuple[str, ...]:
    def missing(rows: Ints) -> Bools:
        return np.bincount(dataset.labels[rows], minlength=len(dataset.classes)) == 0

    outer = missing(split.train)
    inner_only = np.any([missing(fold.train) for fold in inner], axis=0) & ~outer
    notes = tuple(
        f"Class {dataset.classes[label]!r} has no training row in {where}, "
        "so its posterior there is 0."
        for where, classes in (("a split", outer), ("an inner fold", inner_only))
        for label in np.flatnonzero(classes)
    )
    for note in notes:
        warn(note)
    return notes


def _without(unseen: Bools, probabilities: Floats) -> Floats:
    """Give the classes that a row's fit never saw no probability."""
    rows = unseen.any(axis=1)
    kept = np.where(unseen[rows], 0, np.maximum(probabilities[rows], np.finfo(float).tiny))
    probabilities[rows] = kept / kept.sum(axis=1, keepdims=True)
    return probabilities
