"""Options that several commands share, and reading what they name."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from setrules.base.errors import InputError
from setrules.cli.console import note

if TYPE_CHECKING:
    from setrules.api.rows import LabelledRows
    from setrules.user_files.posteriors import PosteriorFile

LabelledFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="A table with one column of probabilities per class and a column of labels, for rows "
        "that the classifier never saw.",
    ),
]
Label = Annotated[
    str | None,
    typer.Option(
        metavar="COL", help="The label column. By default label, y_true, target, class or y."
    ),
]
Softmax = Annotated[bool, typer.Option("--softmax", help="The columns are logits.")]
Confidence = Annotated[
    float | None,
    typer.Option(metavar="P", help="The guarantee holds with this probability, not on average."),
]
PerClass = Annotated[bool, typer.Option("--per-class", help="The coverage holds in each class.")]
KeepTop = Annotated[
    bool, typer.Option("--keep-top", help="Always select the likeliest class: no set is empty.")
]
BreakTies = Annotated[
    bool, typer.Option("--break-ties", help="Break ties at the cut at random, for smaller sets.")
]
Parameters = Annotated[
    list[str] | None,
    typer.Option(
        "--parameter", metavar="NAME=VALUE", help="Set a rule's parameter, such as lam=-1 for pe."
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of everything random.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def read_file(
    path: Path, softmax: bool, label: str | None = None, classes: Sequence[str] | None = None
) -> "PosteriorFile":
    from setrules.user_files.posteriors import read_posteriors

    table = read_posteriors(path, label=label, classes=classes, softmax=softmax)
    for text in table.notes:
        note(f"Note: {text}")
    return table


def read_labelled_rows(path: Path, label: str | None, softmax: bool) -> "LabelledRows":
    from setrules.api.rows import LabelledRows, checked_ids

    table = read_file(path, softmax, label)
    assert table.labels is not None
    ids = checked_ids(table.ids, len(table.labels))
    return LabelledRows(table.probabilities, ids, table.labels, table.classes)


def parse_number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option} needs a number, not {text!r}.") from None


def parse_numbers(option: str, text: str) -> list[float]:
    return [parse_number(option, part) for part in text.split(",")]


def parse_assignments(option: str, texts: Sequence[str] | None) -> dict[str, float]:
    values = {}
    for text in texts or ():
        name, equals, value = text.rpartition("=")
        if not equals:
            raise InputError(f"{option} needs NAME=VALUE, not {text!r}.")
        values[name] = parse_number(option, value)
    return values
