"""The options that say how to read a user's file, and reading it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import setrules
from setrules.base.errors import InputError
from setrules.cli.console import diverting_prints, note
from setrules.cli.options import flag, option, parse_names

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from setrules import FittedRule
    from setrules.user_files.posteriors import PosteriorFile

LabelledFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="A table with one column of probabilities per class and a column of labels, or a .npy "
        "or .npz, for rows that the classifier never saw.",
    ),
]
RuleFile = Annotated[Path, typer.Argument(metavar="RULE.json", help="A rule that fit saved.")]
AllowImport = Annotated[bool, flag("--allow-import", "Let the rule file import your own rule.")]
Label = Annotated[str | None, option("COL", "The label column, if it has no usual name.")]
Labels = Annotated[Path | None, option("FILE", "The labels, if they are in a file of their own.")]
Classes = Annotated[str | None, option("A,B", "The classes, in the order of the labels 0, 1, ...")]
Features = Annotated[str | None, option("A,B", "The columns for a rule that takes features.")]
Group = Annotated[str | None, option("COL", "Rows with one value here belong together.")]
By = Annotated[str | None, option("COL", "The column of subgroups, each with its own guarantee.")]
UnknownLabel = Annotated[str | None, option("NAME", "The label of rows that belong to no class.")]
Softmax = Annotated[bool, flag("--softmax", "The columns are logits.")]
Encoding = Annotated[str | None, option("NAME", "The text's encoding, if the guess is wrong.")]


@dataclass(frozen=True)
class Source:
    """A file of posteriors, with the options that say how to read it."""

    path: Path
    label: str | None
    labels: Path | None
    classes: str | None
    softmax: bool
    encoding: str | None
    feature_names: Sequence[str] = ()
    group: str | None = None
    by: str | None = None
    unknown_label: str | None = None
    seeks_labels: bool = False

    @property
    def files(self) -> list[Path]:
        return [self.path] if self.labels is None else [self.path, self.labels]

    @property
    def _keys(self) -> dict[str, str]:
        return {key: name for key, name in (("groups", self.group), ("by", self.by)) if name}

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """For work on rows that were read, whose errors would not say where they came from."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error

    def for_rule(self, rule: "FittedRule") -> tuple["FittedRule", "PosteriorFile"]:
        """The file as a saved rule needs it, and that rule for the probabilities that result."""
        features = self.feature_names or rule.feature_names or ()
        source = replace(self, feature_names=features, by=self.by or remembered(rule, "by"))
        table = source.read(list(map(str, rule.classes)), rule.softmax)
        return replace(rule, _reader=replace(rule._reader, softmax=False)), table

    def read(
        self, rule_classes: Sequence[str] | None = None, expects_logits: bool = False
    ) -> "PosteriorFile":
        """Read the file and print its notes. With a saved rule's classes, no label is needed."""
        from setrules.user_files.posteriors import read_posteriors

        logger.info("Reading %s", self.path)
        table = read_posteriors(
            self.path,
            label=self.label,
            labels=self.labels,
            classes=parse_names(self.classes),
            rule_classes=rule_classes,
            softmax=self.softmax,
            encoding=self.encoding,
            features=self.feature_names,
            keys=self._keys,
            expects_logits=expects_logits,
            unknown_label=self.unknown_label,
            seeks_labels=self.seeks_labels,
        )
        for text in table.notes:
            note(f"Note: {text}")
        return table

    def labelled(self, for_saved_rule: bool = False) -> dict[str, Any]:
        """The file's rows, as arguments of the public functions."""
        table = self.read(expects_logits=for_saved_rule and self.softmax)
        labels = self.label_names(table, table.classes)
        arguments = {"probabilities": table.probabilities, "labels": labels, "ids": table.ids}
        if table.features is not None or table.keys:
            import pandas as pd  # a rule remembers the columns' names

            arguments |= {key: pd.Series(x, name=self._keys[key]) for key, x in table.keys.items()}
            if table.features is not None:
                arguments["features"] = pd.DataFrame(table.features, columns=self.feature_names)
        return {**arguments, "classes": table.classes}

    def label_names(self, table: "PosteriorFile", classes: Sequence[Any]) -> list[Any] | None:
        names = [*classes, self.unknown_label]
        return None if table.labels is None else [names[x] for x in table.labels.tolist()]


def load(rule: Path, allow_import: bool) -> "FittedRule":
    with diverting_prints():
        return setrules.load_rule(rule, allow_import=allow_import)


def remembered(rule: "FittedRule", key: str) -> str | None:
    """The column or label that the rule was fitted with, unless it had no name."""
    name = rule.goal.get(key)
    return None if name is None or name is True else str(name)
