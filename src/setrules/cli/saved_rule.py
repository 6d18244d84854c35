"""What a saved rule remembers of the file that it was fitted on, and reading later files alike."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import setrules
from setrules.base.errors import InputError
from setrules.cli.console import diverting_prints
from setrules.cli.options import flag
from setrules.cli.reading import INDEPENDENT, Source

if TYPE_CHECKING:
    from setrules import FittedRule
    from setrules.base.arrays import Floats
    from setrules.user_files.posteriors import PosteriorFile
    from setrules.user_files.table import Table

RuleFile = Annotated[Path, typer.Argument(metavar="RULE.json", help="A rule that fit saved.")]
AllowImport = Annotated[bool, flag("--allow-import", "Let the rule file import your own rule.")]


@dataclass(frozen=True)
class LaterFile:
    """A file that was read for a saved rule. `values` are its rows as that rule takes them."""

    source: Source
    posteriors: "PosteriorFile"
    values: "Floats"


def remembering(rule: "FittedRule", source: Source, found: "PosteriorFile") -> "FittedRule":
    """The rule with the options of its file that the library does not know of."""
    options: dict[str, Any] = {}
    if source.labels is None:
        options["label"] = found.label_column
        options["label_was_named"] = source.label is not None
    elif source.label is not None:
        options["label_in_labels"] = source.label
    if source.classes:
        options["classes"] = list(source.classes)
    if found.top_class is not None:
        options["top_class"] = found.top_class
    if source.group == INDEPENDENT:
        options["group"] = INDEPENDENT
    return rule.with_file_options(**options)


def load(path: Path, allow_import: bool) -> "FittedRule":
    with diverting_prints():
        return setrules.load_rule(path, allow_import=allow_import)


def read_new_rows(source: Source, rule: "FittedRule") -> LaterFile:
    """Read a file to which the rule is to be applied."""
    table = source.table()
    # Any labels only pass through, so it matters neither whether they fit nor whether ids repeat.
    source = replace(_as_at_fitting(source, rule, table), force=True, group=INDEPENDENT)
    fitted_on = _remembered(rule, "label") or ""
    has_spare_column = table.matrix_width == len(rule.classes) - rule.empty_classes + 1
    if fitted_on.isdigit() and has_spare_column and source.labels is None:
        source = replace(source, label=fitted_on)  # an array that holds its labels, as at fitting
    return _read(source, rule, table, seeks_labels=False)


def read_labelled_rows(source: Source, rule: "FittedRule") -> LaterFile:
    """Read a file with its groups, and with its labels if it has any."""
    table = source.table()
    source = replace(
        _as_at_fitting(source, rule, table),
        group=source.group or _remembered(rule, "groups") or _remembered(rule, "group"),
        unknown_label=source.unknown_label or _remembered(rule, "unknown_label"),
    )
    if source.label is None and source.labels is None:
        source = replace(source, label=_label_column(source, rule, table))
    return _read(source, rule, table, seeks_labels=True)


def _read(source: Source, rule: "FittedRule", table: "Table", seeks_labels: bool) -> LaterFile:
    classes = [str(name) for name in rule.classes]
    found = source.posteriors(
        table,
        rule_classes=classes,
        empty_classes=rule.empty_classes,
        top_class=rule.file_options.get("top_class"),
        seeks_labels=seeks_labels,
    )
    converts_rows = rule.softmax or rule.rescale
    values = found.values if converts_rows else found.probabilities
    return LaterFile(source=source, posteriors=found, values=values)


def _as_at_fitting(source: Source, rule: "FittedRule", table: "Table") -> Source:
    """Fill in the options that were not given with those that the rule remembers."""
    if source.labels is not None and source.label is None:
        source = replace(source, label=_remembered(rule, "label_in_labels"))
    return replace(
        source,
        classes=source.classes or _listed_classes(rule, table),
        features=source.features or rule.feature_names or (),
        by=source.by or _remembered(rule, "by"),
        softmax=source.softmax or rule.softmax,
        rescale=source.rescale or rule.rescale,
    )


def _remembered(rule: "FittedRule", key: str) -> str | None:
    """The column or label that the rule was fitted with. In its goal, True is one with no name."""
    name = rule.file_options.get(key, rule.goal.get(key))
    return None if name is None or name is True else str(name)


def _listed_classes(rule: "FittedRule", table: "Table") -> list[str]:
    """The --classes of the fit, unless this file names its columns in another way."""
    from setrules.user_files.naming import NameIndex

    listed = rule.file_options.get("classes", [])
    if not isinstance(listed, list) or not all(isinstance(name, str) for name in listed):
        raise InputError("The rule's entry 'file_options' is wrong: 'classes' must list names.")
    if table.matrix_names:
        return []
    are_class_names = listed == [str(name) for name in rule.classes]
    are_columns = all(map(NameIndex(table.names).find, listed))
    return listed if are_class_names or are_columns or table.matrix_width else []


def _label_column(source: Source, rule: "FittedRule", table: "Table") -> str | None:
    """The column of labels that the fit had. None leaves the reader to seek a usual name.

    A column `label` often holds the model's own prediction, which would pass any check. So a usual
    name is trusted only if the fit had no other, and no other column could be the labels.
    """
    from setrules.user_files.naming import NameIndex, usual_label

    fitted_on = _remembered(rule, "label")
    was_named = rule.file_options.get("label_was_named")
    classes = [str(name) for name in rule.classes]
    taken = [*classes, *source.features, source.by or "", source.group or ""]
    usual = usual_label(table, taken)
    if fitted_on is not None and NameIndex(table.names).find(fitted_on):
        is_found_again = usual is not None and NameIndex([fitted_on]).find(usual)
        # The reader refuses a column that looks like the prediction only if nobody named it.
        return None if is_found_again and not was_named else fitted_on
    if usual is None:
        return None
    way_on = "Name the column of true classes with --label."
    if was_named:
        raise table.error(
            f"the rule was fitted on the labels in a column {fitted_on!r}, which is not here, and "
            f"{usual!r} may hold something else. {way_on}"
        )
    rival = _other_labels(table, usual, classes, taken, source.unknown_label)
    if rival is not None:
        raise table.error(
            f"both {usual!r} and {table.title(rival)} hold classes, and the rule does not say "
            f"which are the labels. {way_on}"
        )
    return None


def _other_labels(
    table: "Table", usual: str, classes: list[str], taken: list[str], unknown_label: str | None
) -> int | None:
    """A column that holds classes, and not the same ones as the column with the `usual` name."""
    from setrules.user_files.naming import NameIndex

    labels = table.text(NameIndex(table.names).find(usual)[0])
    known = NameIndex([*classes, *labels.unique().to_pylist(), unknown_label or "", ""])
    taken_names = NameIndex([name for name in taken if name])
    for column in range(table.matrix_width, len(table.names)):
        if taken_names.find(table.names[column]):
            continue
        cells = table.text(column)
        values = cells.unique()
        holds_classes = len(values) > 1 and all(known.find(value.as_py()) for value in values)
        if holds_classes and not cells.equals(labels):
            return column
    return None
