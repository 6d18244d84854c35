"""A fitted rule, and its file."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from setrules.base.arrays import Bools, Floats
from setrules.base.errors import InputError
from setrules.base.storage import write_text
from setrules.fitting import rule_file
from setrules.fitting.calibration_summary import CalibrationSummary
from setrules.fitting.threshold.cuts import SubgroupCuts
from setrules.fitting.threshold.rule import ThresholdRule
from setrules.fitting.triage.rule import ACTIONS, TriageRule
from setrules.inputs.arguments import (
    check_flags,
    checked_ids,
    checked_rows,
    checked_seed,
    in_order,
    label_columns,
    read_in_single_precision,
    refuse_other_row_order,
    with_features,
    with_rounded_features,
    with_unknown,
)
from setrules.inputs.keys import Keys, checked_keys, has_blanks
from setrules.inputs.new_rows import as_table, by_name, ranked_names, with_subgroups
from setrules.rules.precision import in_single_precision
from setrules.rules.recalibration.maps import Map
from setrules.rules.rows import Classes, Rows


@dataclass(frozen=True, eq=False)
class FittedRule:
    """A rule for new rows, from `fit_rule`, `fit_limits`, `fit_triage` or `load_rule`.

    Attributes
    ----------
    classes : tuple of c names
        The class of each column.
    goal : dict
        What was asked for.
    guarantee : str
        What is guaranteed, and what is assumed.
    expected : dict
        `coverage` and `mean_size` with their 95% intervals, the shares of `empty` and `single`
        sets, `single_error`, `u65`, `u80` and `worst_class_coverage`, as measured on so many
        `rows`. Triage adds `actions` and, if there were rows of no class, `unknown`.
    feature_names : tuple or None
        For a rule that takes features, their names, if they were given as a data frame.
    softmax, rescale : bool
        The rule takes logits, or rows that it divides by their sums.
    file_options : dict
        How `setrules fit` read its file, such as the column of labels.

    Examples
    --------
    >>> import setrules
    >>> p = [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]]
    >>> setrules.fit_rule(p, [0, 0, 1, 0], mean_size=1.5).save("rule.json")
    >>> rule = setrules.load_rule("rule.json")
    >>> rule.name, rule.threshold, rule.expected["coverage"]
    ('ha', 0.2, 1.0)
    """

    classes: Classes
    goal: Mapping[str, Any]
    guarantee: str = field(repr=False)
    expected: Mapping[str, Any] = field(repr=False)
    _selector: rule_file.Selector = field(repr=False)
    _uses_ids: bool = field(repr=False)
    _single_precision: bool = field(repr=False)
    feature_names: tuple[str, ...] | None = field(default=None, repr=False)
    softmax: bool = field(default=False, repr=False)
    _reference: CalibrationSummary | None = field(default=None, repr=False)
    _first_map: Map | None = field(default=None, repr=False)  # a `ThresholdRule` applies its own
    rescale: bool = field(default=False, repr=False)
    file_options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    _single_features: tuple[int, ...] = field(default=(), repr=False)
    _as_float32: bool = field(default=False, repr=False)

    @property
    def name(self) -> str:
        """The rule's name, or "limits" or "triage" for a rule from `fit_limits` or `fit_triage`."""
        return rule_file.name_of(self._selector)

    @property
    def threshold(self) -> Any:
        """The cut on the rule's scores: a number, an array with one per class, or None.

        No score at or below it is selected. For a rule that was fitted with `by`, it is a dict with
        one of these for each subgroup.
        """
        own = self._selector
        if not isinstance(own, ThresholdRule) or not own.rule.has_threshold:
            return None
        if isinstance(own.cut, SubgroupCuts):
            return {name: cut.public_threshold for name, cut in own.cut.cuts.items()}
        return own.cut.public_threshold

    def with_file_options(self, **options: Any) -> "FittedRule":
        """The same rule, which remembers these `file_options`."""
        return replace(self, file_options=options)

    @property
    def parameters(self) -> dict[str, Any]:
        """The rule's parameters, such as the lambda that was tuned for `pe`, or triage's levels."""
        if isinstance(self._selector, TriageRule):
            return self._selector.model_dump()
        return self._selector.rule.parameters if isinstance(self._selector, ThresholdRule) else {}

    @property
    def recalibration(self) -> str | None:
        """The map in use, which may be "none", or None if no recalibration was asked for."""
        return self._map.name if self._map else None

    @property
    def _map(self) -> Map | None:
        own = self._selector
        return own.rule.recalibration if isinstance(own, ThresholdRule) else self._first_map

    def predict_proba(self, probabilities: ArrayLike) -> Floats:
        """The probabilities (n, c) as the rule sees them, after any softmax and recalibration.

        They decide which class is likeliest. One row gives shape (c,).
        """
        table, alone = as_table(probabilities, self.classes)
        seen = self._checked(table, None).probabilities
        if self._map:
            seen = self._map(in_single_precision(seen) if self._single_precision else seen)
        return seen[0] if alone else seen

    def _recalibrated(self, probabilities: Floats) -> Floats:
        return self.predict_proba(probabilities) if self._map else probabilities

    def predict_set(
        self, probabilities: ArrayLike, ids: Any = None, *, features: Any = None, by: Any = None
    ) -> Bools:
        """The sets for posteriors (n, c), as a mask (n, c) with columns in the order of `classes`.

        A data frame's columns are matched by name. No row's set depends on the other rows.
        `ids` count only if the rule draws at random and was fitted with ids, and `features`
        only if the rule takes them. A rule that was fitted with `by` needs it here.

        One row may be given as c numbers or as a dict by class, with one id and one `by`. Its mask
        has shape (c,).
        """
        rows, alone = self._new_rows(probabilities, ids, features, by)
        sets = self._selector.select(rows)
        return sets[0] if alone else sets

    def predict_classes(
        self, probabilities: ArrayLike, ids: Any = None, *, features: Any = None, by: Any = None
    ) -> list[Any]:
        """Each row's set as a list of class names, likeliest first. One row gives one list.

        The arguments are those of `predict_set`.
        """
        rows, alone = self._new_rows(probabilities, ids, features, by)
        own, p = self._selector, rows.probabilities
        if isinstance(own, ThresholdRule) and self._map:
            sets = own.select(rows, p := self._map(p))
        else:
            sets = own.select(rows)
        lists = ranked_names(self.classes, p, sets)
        return lists[0] if alone else lists

    def predict_action(self, probabilities: ArrayLike) -> Any:
        """For triage: "answer", "shortlist" or "hand_off" for one row, or a list for a table."""
        if not isinstance(self._selector, TriageRule):
            raise InputError(f"Only a triage rule has actions, and this is the rule {self.name}.")
        rows, alone = self._new_rows(probabilities, None, None, None)
        actions = [ACTIONS[action] for action in self._selector.actions(rows).tolist()]
        return actions[0] if alone else actions

    def check(
        self,
        probabilities: ArrayLike,
        labels: ArrayLike | None = None,
        ids: Any = None,
        *,
        features: Any = None,
        groups: Keys = None,
        by: Keys = None,
        unknown_label: str | int | None = None,
        alpha: float = 0.05,
        curves: bool = False,
        seed: int = 0,
    ) -> dict[str, Any]:
        """Test on later rows whether each promise still holds, and whether the inputs drifted.

        The result is what `setrules check --json` prints. Its `broken` is None without labels, or
        if the rule promises nothing. `drift` needs no labels.

        Parameters
        ----------
        probabilities, ids, features, by
            As for `predict_set`, of a random sample of rows that were not used for fitting.
            A rule that was fitted without `by` takes it too, and counts each subgroup's errors.
        labels, groups, seed
            As for `fit_rule`. A rule that was fitted with groups needs them here.
        unknown_label : str or int, optional
            The label of rows of no class; by default the rule's own. Only triage counts them.
        alpha : float
            The most chance of a false alarm: over all promises together, and again for drift.
        curves : bool
            Add the `curves` on which the rule is a point.
        """
        from setrules.fitting.monitoring.check import Check  # serving needs no SciPy

        for_cuts = None if self._subgroups is None else by
        rows, alone = self._new_rows(probabilities, ids, features, for_cuts)
        if alone:
            raise InputError("A check needs a table of rows, not one row.")
        refuse_other_row_order(probabilities, labels, groups, by)
        if groups is None and "groups" in self.goal:
            raise InputError(
                "This rule was fitted on groups, and rows of one group would raise false alarms. "
                "Name the column with --group (in Python, pass groups=)."
            )
        keys = checked_keys(len(rows), checked_ids(ids, len(rows)), groups, by)
        unknown = self.goal.get("unknown_label") if unknown_label is None else unknown_label
        known = with_unknown(self.classes, unknown)
        columns = None if labels is None else label_columns(labels, known, len(rows))
        return Check(self, alpha, curves, checked_seed(seed)).of(rows, columns, **keys)

    def _new_rows(self, table: Any, ids: Any, features: Any, by: Any) -> tuple[Rows, bool]:
        """The rows as the calibration rows were read, and whether one row was given on its own."""
        refuse_other_row_order(table, ids, features, by)
        table, alone = as_table(table, self.classes)
        if alone:
            if self.feature_names and hasattr(features, "keys"):
                features = by_name(features, self.feature_names, "value for the feature")
            ids, features, by = (None if x is None else [x] for x in (ids, features, by))
        # Draws must come from where they came in the calibration, or the guarantee is void.
        rows = self._checked(table, ids if self._uses_ids else None)
        if self._uses_ids and (rows.ids is None or has_blanks(rows.ids)):
            raise InputError(
                "This rule takes its random draws from each row's id, so every row needs one. Give "
                "the ids as at fitting (a column such as `id`, or ids=), or fit the rule without."
            )
        if self._as_float32:
            rows = replace(rows, probabilities=rows.probabilities.astype(np.float32))
        own = self._selector
        if self._single_precision:
            rows = read_in_single_precision(
                rows, isinstance(own, ThresholdRule) and own.rule.reads_single
            )
        if self._first_map:
            mapped = self._first_map(rows.probabilities)
            rows = replace(rows, probabilities=in_single_precision(mapped))
        if isinstance(own, ThresholdRule) and own.rule.needs_features:
            if self.feature_names:
                features = in_order(features, self.feature_names, "feature")
            rows = with_features(rows, features, self.name)
            rows = with_rounded_features(rows, self._single_features)
        return with_subgroups(rows, by, self._subgroups), alone

    def _checked(self, table: Any, ids: Any) -> Rows:
        rows = checked_rows(table, ids, self.softmax, self.rescale)
        if (c := rows.probabilities.shape[1]) != len(self.classes):
            raise InputError(
                f"The rule has {len(self.classes)} classes, but there are {c} columns."
            )
        return rows

    @property
    def _subgroups(self) -> Collection[str] | None:
        """Those that have a cut, if the rule was fitted with `by`."""
        cut = self._selector.cut if isinstance(self._selector, ThresholdRule) else None
        return cut.cuts if isinstance(cut, SubgroupCuts) else None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the rule as JSON, whole or not at all."""
        text = rule_file.encode(
            self.classes,
            self._selector,
            uses_ids=self._uses_ids,
            single_precision=self._single_precision,
            softmax=self.softmax,
            rescale=self.rescale,
            as_float32=self._as_float32,
            single_features=self._single_features,
            file_options=self.file_options,
            features=self.feature_names,
            goal=self.goal,
            guarantee=self.guarantee,
            expected=self.expected,
            reference=self._reference and self._reference.model_dump(),
            recalibration=self._map and self._map.model_dump(exclude_none=True),
        )
        rule_file.check_size(len(text), "The rule")
        write_text(Path(path), text)


def load_rule(path: str | PathLike[str], *, allow_import: bool = False) -> FittedRule:
    """Read a rule that `FittedRule.save` or `setrules fit` wrote. See `FittedRule` for an example.

    A file names a rule of your own by its dotted path. Importing that runs code, so it happens
    only with `allow_import`.
    """
    check_flags(allow_import=allow_import)
    rule_file.check_size(Path(path).stat().st_size, str(path))
    try:
        content = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a saved rule: it is not JSON ({error}).") from error
    try:
        saved = rule_file.decode(content)
        selector = saved.selector(allow_import)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    classes, features = tuple(saved.classes), tuple(saved.features) if saved.features else None
    described = saved.goal, saved.guarantee, saved.expected
    return FittedRule(
        classes,
        *described,
        selector,
        saved.uses_ids,
        saved.single_precision,
        features,
        saved.softmax,
        saved.reference,
        None if isinstance(selector, ThresholdRule) else saved.recalibration,
        saved.rescale,
        saved.file_options,
        tuple(saved.single_features),
        saved.as_float32,
    )
