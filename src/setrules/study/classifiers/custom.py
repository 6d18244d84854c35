"""A user's classifier: any scikit-learn estimator, named by its dotted path."""

import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.base.names import import_object, unknown_name
from setrules.study.classifiers.classifier import CalibratedModel, Classifier, Profile
from setrules.study.classifiers.outputs import Model, TrainingRows, cross_fit

PROFILE = Profile("your own estimator", length=4, memory_mb=lambda rows: 1500 + rows / 100)

_INTEGER = re.compile(r"[+-]?\d+")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CONSTANTS = {"true": True, "false": False, "null": None}
_CONSTANTS |= {str(value): value for value in _CONSTANTS.values()}


def build(
    *, estimator: str, params: Mapping[str, Any] | None = None, calibration: str | None = None
) -> Classifier:
    """`estimator` names a class, a function that returns an estimator, or an estimator."""
    template = _instantiate(estimator, _typed(dict(params or {})))
    has_probabilities = hasattr(template, "predict_proba")
    if not has_probabilities and not hasattr(template, "decision_function"):
        raise InputError(
            f"{estimator} has neither predict_proba nor decision_function, "
            "so it cannot rank the classes."
        )
    if not has_probabilities and "ovo" in _values_of(template, "decision_function_shape").values():
        raise InputError(
            f"{estimator} must give one decision value for each class. "
            "Set decision_function_shape to 'ovr'."
        )

    fit = partial(cross_fit, partial(_fit_estimator, estimator, template, has_probabilities))
    if has_probabilities:
        return CalibratedModel(fit, "probabilities", calibration or "none")
    return CalibratedModel(fit, "decision values", calibration or "temperature")


def _instantiate(path: str, params: dict[str, Any]) -> Any:
    source = import_object(path)
    with _blaming(path, "be created", source):
        instance = source(**params) if callable(source) else source
    if not hasattr(instance, "fit") or not hasattr(instance, "get_params"):
        raise InputError(f"{path} is not a scikit-learn estimator: it lacks fit or get_params.")
    with _blaming(path, "be created"):
        made = clone(instance) if callable(source) else clone(instance).set_params(**params)
        if type(made).__module__.startswith("sklearn."):
            _check_parameters(made)
        return made


def _check_parameters(estimator: Any) -> None:
    """Refuse a bad parameter before any job starts: `fit` checks those before it reads the rows."""
    try:
        clone(estimator).fit(np.empty((0, 1)), np.empty(0, dtype=int))
    except Exception as error:
        if type(error).__name__ == "InvalidParameterError":
            raise


def _fit_estimator(
    path: str, template: Any, has_probabilities: bool, sample: TrainingRows
) -> Model:
    unseeded = [name for name, v in _values_of(template, "random_state").items() if v is None]
    seeded = clone(template).set_params(**dict.fromkeys(unseeded, sample.seed))
    with _blaming(path, f"be fitted on {len(sample.labels)} rows"):
        # A copy, as some estimators work in place.
        fitted = seeded.fit(sample.features.copy(), sample.labels)
    method = "predict_proba" if has_probabilities else "decision_function"

    def predict(new: Floats) -> Floats:
        with _blaming(path, f"run {method}"):
            values = np.array(getattr(fitted, method)(new.copy()), dtype=np.float64)
        if not has_probabilities and len(sample.classes) == 2 and values.size == len(new):
            values = np.outer(values, [-0.5, 0.5])
        if values.shape != (expected := (len(new), len(sample.classes))):
            raise InputError(f"{method} of {path} gave shape {values.shape}, not {expected}.")
        if not np.isfinite(values).all():
            raise InputError(f"{method} of {path} gave NaN or infinity.")
        if has_probabilities and (values.min() < 0 or abs(values.sum(axis=1) - 1).max() > 1e-4):
            raise InputError(f"{method} of {path} gave rows that are negative or do not sum to 1.")
        return values

    return Model(predict)


def _values_of(estimator: Any, parameter: str) -> dict[str, Any]:
    """A parameter's values in the estimator and in those inside it, by their full names."""
    params = estimator.get_params(deep=True)
    return {name: value for name, value in params.items() if name.split("__")[-1] == parameter}


def _typed(value: Any) -> Any:
    """YAML reads 1e-3 as text, and Snakemake's --config does so with every nested value."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return int(value) if _INTEGER.fullmatch(value) else float(value)
    return _CONSTANTS.get(value, value) if isinstance(value, str) else value


@contextmanager
def _blaming(path: str, action: str, called: Any = None) -> Iterator[None]:
    """Name the estimator in any error. For an argument that `called` lacks, offer the nearest."""
    try:
        yield
    except Exception as error:
        if called and (unknown := re.search(r"unexpected keyword argument '(.+?)'", str(error))):
            valid = inspect.signature(called).parameters
            raise unknown_name(f"parameter of {path}", unknown[1], valid) from error
        raise InputError(f"{path} could not {action}: {type(error).__name__}: {error}") from error
