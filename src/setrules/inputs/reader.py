"""How a rule's calibration rows were read, and so how its new rows are read ever after."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from setrules.base.errors import InputError
from setrules.inputs.arguments import (
    checked_labelled_rows,
    checked_rows,
    in_order,
    refuse_other_row_order,
    warn_of_absent_classes,
    with_features,
)
from setrules.inputs.forms import completed, count_empty_classes
from setrules.inputs.keys import has_blanks
from setrules.inputs.new_rows import as_table, by_name, with_subgroups
from setrules.rules.precision import in_single_precision, needs_single_precision, tied_columns
from setrules.rules.recalibration.maps import Map
from setrules.rules.rows import AnyRows, Classes, LabelledRows, Rows


class Needs(NamedTuple):
    """What a rule needs of its rows.

    Attributes
    ----------
    draws : a random draw for each row, which ids make distinct.
    features_for : the name of the rule, if it takes features.
    subgroups : those that have a cut, if each has its own.
    defers_rounding : it takes float32 rows as they are, and rounds only the values that it reads.
    rounds_mapped : it takes a map's output in single precision. Saved rules' sets rest on this.

    A new kind of rule can leave the last two False.
    """

    draws: bool = False
    features_for: str | None = None
    subgroups: Collection[str] | None = None
    defers_rounding: bool = False
    rounds_mapped: bool = False


@dataclass(frozen=True, kw_only=True)
class RowReader:
    """The steps from a user's table to the rows that a rule scores, in their order.

    Attributes
    ----------
    classes : the order of the columns.
    empty_classes : how many of the last classes always had probability 0, and need no column.
    softmax, rescale : the table holds logits, or values to be divided by their row's sum.
    uses_ids : random draws come from the rows' ids.
    as_float32 : posteriors are cast to float32, for a rule of format 1 that was cut on such.
    single_precision : posteriors are read by `in_single_precision`, so that ties survive a file.
    map : recalibrates the posteriors.
    class_weights : multiply the posteriors, for a known mix of classes.
    feature_names : the order of the features.
    single_features : the features that are read in single precision.
    """

    classes: Classes
    empty_classes: int = 0
    softmax: bool = False
    rescale: bool = False
    uses_ids: bool = False
    as_float32: bool = False
    single_precision: bool = False
    map: Map | None = None
    class_weights: tuple[float, ...] | None = None
    feature_names: tuple[str, ...] | None = None
    single_features: tuple[int, ...] = ()

    @classmethod
    def for_calibration(cls, rows: LabelledRows, softmax: bool, rescale: bool) -> Self:
        """The reader that these rows call for. It has no map yet, and uses no ids."""
        return cls(
            classes=rows.classes,
            empty_classes=count_empty_classes(rows.probabilities),
            softmax=bool(softmax),
            rescale=bool(rescale),
            single_precision=needs_single_precision(rows.probabilities),
            feature_names=rows.feature_names,
            single_features=tied_columns(rows.features),
        )

    def read(
        self, table: Any, needs: Needs, ids: Any = None, features: Any = None, by: Any = None
    ) -> tuple[Rows, bool]:
        """New rows, and whether one row was given on its own."""
        refuse_other_row_order(table, ids, features, by)
        table, alone = self._as_table(table)
        if alone:
            if self.feature_names and hasattr(features, "keys"):
                features = by_name(features, self.feature_names, "value for the feature")
            ids = _in_a_list(ids)
            features = _in_a_list(features)
            by = _in_a_list(by)
        # Draws must come from where they came in the calibration, or the guarantee is void.
        rows = self._checked(table, ids if self.uses_ids else None)
        if self.uses_ids and (rows.ids is None or has_blanks(rows.ids)):
            raise InputError(
                "This rule takes its random draws from each row's id, so every row needs one. Give "
                "the ids as at fitting (a column such as `id`, or ids=), or fit the rule without."
            )
        rows = self._with_features(rows, features, needs)
        is_revised = self.map is not None or self.class_weights is not None
        rows = self.rounded(rows, defer=needs.defers_rounding and not is_revised)
        rows = with_map(rows, self.map, needs.rounds_mapped)
        rows = with_class_weights(rows, self.class_weights)
        return with_subgroups(rows, by, needs.subgroups), alone

    def calibration_rows(
        self, table: Any, labels: Any, needs: Needs, features: Any, **keys: Any
    ) -> LabelledRows:
        """New labelled rows for a refit, not yet rounded or mapped."""
        refuse_other_row_order(table, features)
        table, alone = self._as_table(table)
        if alone:
            raise InputError("A refit needs a table of rows, not one row.")
        rows = checked_labelled_rows(
            table, labels, self.classes, softmax=self.softmax, rescale=self.rescale, **keys
        )
        warn_of_absent_classes(rows)
        return self._with_features(rows, features, needs)

    def rounded(self, rows: AnyRows, defer: bool = False) -> AnyRows:
        """The rows in the rule's precision. With `defer`, float32 posteriors are only marked."""
        if self.as_float32:
            rows = replace(rows, probabilities=rows.probabilities.astype(np.float32))
        if self.single_precision:
            rows = with_single_precision(rows, defer)
        return with_single_features(rows, self.single_features)

    def _as_table(self, table: Any) -> tuple[Any, bool]:
        table = completed(
            table,
            self.classes,
            empty_classes=self.empty_classes,
            softmax=self.softmax,
            rescale=self.rescale,
        )
        return as_table(table, self.classes)

    def _with_features(self, rows: AnyRows, features: Any, needs: Needs) -> AnyRows:
        if not needs.features_for:
            return rows
        if self.feature_names:
            features = in_order(features, self.feature_names, "feature")
        return with_features(rows, features, needs.features_for)

    def _checked(self, table: Any, ids: Any) -> Rows:
        rows = checked_rows(table, ids, self.softmax, self.rescale)
        n_columns = rows.probabilities.shape[1]
        if n_columns != len(self.classes):
            raise InputError(
                f"The rule has {len(self.classes)} classes, but there are {n_columns} columns."
            )
        return rows


def with_map(rows: AnyRows, map_: Map | None, rounded: bool = False) -> AnyRows:
    """The rows after recalibration, `rounded` to single precision or not."""
    if map_ is None:
        return rows
    mapped = map_(rows.probabilities)
    if rounded:
        mapped = in_single_precision(mapped)
    return replace(rows, probabilities=mapped, unmapped=rows.probabilities)


def with_class_weights(rows: AnyRows, weights: tuple[float, ...] | None) -> AnyRows:
    """The posteriors under another mix of classes, by Bayes's rule."""
    if weights is None:
        return rows
    weighted = rows.probabilities * np.array(weights)
    # A row that is sure of a class with no weight says nothing about the others.
    weighted[~weighted.any(axis=1)] = weights
    weighted /= weighted.sum(axis=1, keepdims=True)
    return replace(rows, probabilities=weighted, unmapped=rows.before_map)


def with_single_precision(rows: AnyRows, defer: bool = False) -> AnyRows:
    if defer and rows.probabilities.dtype == np.float32:
        return replace(rows, rounding_deferred=True)
    return replace(rows, probabilities=in_single_precision(rows.probabilities))


def with_single_features(rows: AnyRows, columns: tuple[int, ...]) -> AnyRows:
    """The rows with these features in single precision, so that their ties survive a file."""
    if not columns or rows.features is None:
        return rows
    if rows.features.dtype.kind != "f" or rows.features[0].size <= max(columns):
        raise InputError(
            "The features must be numbers, in the columns that the rule was fitted on."
        )
    features = rows.features.copy()
    features[:, columns] = in_single_precision(features[:, columns].astype(np.float32))
    return replace(rows, features=features)


def _in_a_list(value: Any) -> list[Any] | None:
    return None if value is None else [value]
