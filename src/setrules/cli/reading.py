"""The options that say how to read a user's file, and reading it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from setrules.base.errors import InputError
from setrules.cli.console import note
from setrules.cli.options import flag, option, parse_names

logger = logging.getLogger(__name__)

if TYPE_CHECKING:
    from setrules.user_files.posteriors import PosteriorFile
    from setrules.user_files.table import Table

INDEPENDENT = "none"  # as --group
LABELLED_FILE = (
    "A table with one column of probabilities per class and a column of labels, or a .npy or .npz, "
    "for rows that the classifier never saw."
)
UnknownLabel = Annotated[str | None, option("NAME", "The label of rows that belong to no class.")]
Encoding = Annotated[str | None, option("NAME", "The text's encoding, if the guess is wrong.")]


@dataclass(frozen=True, kw_only=True)
class FileOptions:
    """How to read a file of posteriors."""

    label: Annotated[str | None, option("COL", "The label column, if it has no usual name.")] = None
    labels: Annotated[
        Path | None, option("FILE", "The labels, if they are in a file of their own.")
    ] = None
    classes: Annotated[
        str | None, option("A,B", "The classes, in the order of the labels 0, 1, ...")
    ] = None
    features: Annotated[
        str | None, option("A,B", "The columns for a rule that takes features.")
    ] = None
    group: Annotated[
        str | None,
        option(
            "COL",
            "Rows with one value here belong together. With none, rows are independent though an "
            "id repeats.",
        ),
    ] = None
    by: Annotated[
        str | None, option("COL", "The column of subgroups, each with its own guarantee.")
    ] = None
    softmax: Annotated[bool, flag("--softmax", "The columns are logits.")] = False
    rescale: Annotated[
        bool, flag("--rescale", "Divide each row by its sum, as for counts of votes.")
    ] = False
    encoding: Encoding = None

    def source(self, path: Path, unknown_label: str | None = None, force: bool = False) -> "Source":
        return Source(
            path=path,
            label=self.label,
            labels=self.labels,
            classes=parse_names(self.classes),
            features=parse_names(self.features),
            group=self.group,
            by=self.by,
            softmax=self.softmax,
            rescale=self.rescale,
            encoding=self.encoding,
            unknown_label=unknown_label,
            force=force,
        )


@dataclass(frozen=True, kw_only=True)
class Source:
    """A file of posteriors, and how to read it. The fields are those of the command line."""

    path: Path
    label: str | None
    labels: Path | None
    classes: Sequence[str]
    features: Sequence[str]
    group: str | None
    by: str | None
    softmax: bool
    rescale: bool
    encoding: str | None
    unknown_label: str | None
    force: bool

    @property
    def files(self) -> list[Path]:
        return [self.path] if self.labels is None else [self.path, self.labels]

    @property
    def _key_columns(self) -> dict[str, str]:
        names = {"groups": self.group, "by": self.by}
        return {key: name for key, name in names.items() if name}

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        """For work on rows that were read, whose errors would not say where they came from."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from error

    def table(self) -> "Table":
        from setrules.user_files.reader import read_user_table

        logger.info("Reading %s", self.path)
        return read_user_table(self.path, self.encoding)

    def posteriors(
        self,
        table: "Table",
        rule_classes: Sequence[str] | None = None,
        empty_classes: int = 0,
        top_class: bool | None = None,
        seeks_labels: bool = False,
    ) -> "PosteriorFile":
        """Find the posteriors and print the notes. With a rule's classes, no label is needed."""
        from setrules.user_files.posteriors import posteriors_in

        found = posteriors_in(
            table,
            label=self.label,
            labels=self.labels,
            classes=self.classes,
            rule_classes=rule_classes,
            empty_classes=empty_classes,
            top_class=top_class,
            softmax=self.softmax,
            rescale=self.rescale,
            encoding=self.encoding,
            features=self.features,
            keys=self._key_columns,
            unknown_label=self.unknown_label,
            seeks_labels=seeks_labels,
            force=self.force,
        )
        for text in found.notes:
            note(f"Note: {text}")
        return found

    def read(self) -> "PosteriorFile":
        return self.posteriors(self.table())

    def arguments(self, found: "PosteriorFile") -> dict[str, Any]:
        """The file's rows, as arguments of `fit_rule` and its like."""
        arguments: dict[str, Any] = {
            "probabilities": found.values,
            "labels": self.label_names(found, found.classes),
            "ids": found.ids,
            "classes": found.classes,
            "softmax": self.softmax,
            "rescale": self.rescale,
        }
        if found.features is not None or found.keys:
            import pandas as pd  # a rule remembers the columns' names

            for key, cells in found.keys.items():
                arguments[key] = pd.Series(cells, name=self._key_columns[key])
            if found.features is not None:
                arguments["features"] = pd.DataFrame(found.features, columns=self.features)
        if self.group == INDEPENDENT:
            arguments["groups"] = INDEPENDENT
        return arguments

    def label_names(self, found: "PosteriorFile", classes: Sequence[Any]) -> list[Any] | None:
        if found.labels is None:
            return None
        names = [*classes, self.unknown_label, *found.rare_labels]
        return [names[column] for column in found.labels.tolist()]
