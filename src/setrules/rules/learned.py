"""Rules that are a class with the method `scores`, and perhaps `fit`, a user's or built in.

A method is given what it names: `fit(probabilities, labels)` and `scores(probabilities)` may each
also take `features`, `neighbours`, `draws` and `coverage`. Attributes that end in an underscore are
the saved state.
"""

import copy
import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from setrules.base.arrays import Floats
from setrules.base.errors import InputError
from setrules.rules.neighbour_index import NeighbourIndex, most_neighbours
from setrules.rules.parameters import argument_names, parameters_of
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.rule import Rule
from setrules.rules.state import decoded, encoded

_GIVEN_BY_NAME = {"features", "neighbours", "draws", "coverage"}


@dataclass(frozen=True, eq=False)
class ClassRule(Rule):
    """`source` is the class or an instance, which is never changed. `model` is the fitted copy."""

    model: Any = None
    index: NeighbourIndex | None = None

    method: ClassVar[str] = "scores"

    def __post_init__(self) -> None:
        if not callable(getattr(self.source, self.method, None)):
            raise InputError(
                f"The rule {self.name} has no method {self.method}. A rule that is a class needs "
                "scores(probabilities) and, if it learns, fit(probabilities, labels)."
            )

    @property
    def needs(self) -> set[str]:
        needs = self._asks(self.method)
        if getattr(self.source, "fit", None) is None:
            return needs
        if self.model is None:
            return needs | self._asks("fit") | {"labels"}
        return needs | (self._asks("fit") - {"draws", "coverage"})

    @property
    def signature(self) -> dict[str, inspect.Parameter]:
        return parameters_of(self._class)

    @property
    def parameters(self) -> dict[str, Any]:
        """As in scikit-learn, an instance keeps each argument in an attribute of its name."""
        instance = None if inspect.isclass(self.source) else self.source
        kept = {name: getattr(instance, name) for name in self.signature if hasattr(instance, name)}
        return {**super().parameters, **kept, **self.given}

    def fit(self, training: LabelledRows) -> Self:
        index = None
        if "neighbours" in self.needs and training.neighbours is None:
            folds = np.arange(len(training)) % 3 if training.folds is None else training.folds
            features = self._numeric(training)
            index = NeighbourIndex(features, most_neighbours(folds))
            if "neighbours" in self._asks("fit"):
                training = replace(training, neighbours=index.out_of_fold(folds))
        fitted = replace(self, model=self._new_model(), index=index)
        fitted.call("fit", training, training.labels.copy())
        return fitted

    def scores(self, rows: Rows) -> Floats:
        scores = self.table(rows)
        if self.keep_top:
            scores[np.arange(len(rows)), rows.probabilities.argmax(axis=1)] = np.inf
        return scores

    def table(self, rows: Rows) -> Floats:
        """The model's answer, checked to be one number for each row and class."""
        answer = self.call(self.method, rows)
        with self.named_in_errors():
            values = np.array(answer, dtype=np.float64)
        if values.shape != rows.probabilities.shape:
            raise InputError(
                f"The rule {self.name} returned shape {values.shape} from {self.method}. It must "
                f"return one number for each row and class, of shape {rows.probabilities.shape}."
            )
        if np.isnan(values).any():
            row = rows.probabilities[np.isnan(values).any(axis=1).argmax()]
            raise InputError(f"The rule {self.name} returned NaN for the row {row}.")
        return values

    def call(self, method: str, rows: Rows, *arguments: Any) -> Any:
        """Call the model on copies of the rows, since other rules share them."""
        names = self._asks(method)
        asked: dict[str, Any] = {}
        if "features" in names:
            asked["features"] = copy.copy(rows.features)
        if "neighbours" in names:
            asked["neighbours"] = rows.neighbours
            if rows.neighbours is None and self.index is not None:
                asked["neighbours"] = self.index.around(self._numeric(rows))
        if "draws" in names:
            asked["draws"] = self.draws.of(rows.probabilities, rows.ids)
        if "coverage" in names:
            asked["coverage"] = self.aim.coverage
        bound = getattr(self._instance, method)
        with self.named_in_errors():
            return bound(rows.probabilities.astype(np.float64), *arguments, **asked)

    @property
    def state(self) -> dict[str, Any]:
        learned = _learned(vars(self._instance))
        if self.index:
            learned["neighbours"] = (self.index.features, self.index.k)
        return {name: encoded(value, f"{self.name}.{name}") for name, value in learned.items()}

    def with_state(self, state: dict[str, Any]) -> Self:
        model = self._new_model()
        values = {name: decoded(value) for name, value in state.items()}
        index = None
        with self.named_in_errors():
            if "neighbours" in values:
                index = NeighbourIndex(*values["neighbours"])
            vars(model).update(_learned(values))
        return replace(self, model=model, index=index)

    @property
    def _class(self) -> type:
        return self.source if inspect.isclass(self.source) else type(self.source)

    @cached_property
    def _instance(self) -> Any:
        """The fitted copy or, for a class that has no `fit`, a fresh one."""
        return self._new_model() if self.model is None else self.model

    def _asks(self, method: str) -> set[str]:
        return _GIVEN_BY_NAME & argument_names(getattr(self.source, method))

    def _numeric(self, rows: Rows) -> Floats:
        features = np.asarray(rows.features)
        if features.dtype.kind != "f" or features.ndim != 2 or np.isinf(features).any():
            raise InputError(f"The rule {self.name} needs numeric features, in a finite table.")
        return features

    def _new_model(self) -> Any:
        with self.named_in_errors():
            if inspect.isclass(self.source) or self.given:
                return self._class(**copy.deepcopy(self.parameters))
            return copy.deepcopy(self.source)


def _learned(attributes: dict[str, Any]) -> dict[str, Any]:
    """Those whose names end in an underscore, as in scikit-learn."""
    return {name: value for name, value in attributes.items() if name.endswith("_")}
