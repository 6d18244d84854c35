"""Options that several commands share."""

import csv
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from setrules.base.errors import InputError


def option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


Confidence = Annotated[float | None, option("P", "Hold with this probability, not on average.")]
PerClass = Annotated[bool, flag("--per-class", "The coverage holds in each class.")]
KeepTop = Annotated[bool, flag("--keep-top", "Always select the likeliest class: no empty set.")]
BreakTies = Annotated[bool, flag("--break-ties", "Break ties at the cut at random.")]
Recalibrate = Annotated[
    str | None,
    option("MAP", "Improve the probabilities first: temperature, matrix, shape or auto."),
]
Parameters = Annotated[
    list[str] | None, option("NAME=VALUE", "A rule's parameter. Repeat it to compare values.")
]
Seed = Annotated[int, option("N", "The seed of everything random.")]
Force = Annotated[bool, flag("--force", "Replace a file that this command did not write.")]
AsJson = Annotated[bool, flag("--json", "Print only JSON.")]


def parse_number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option} needs a number, not {text!r}.") from None


def parse_numbers(option: str, text: str) -> list[float]:
    return [parse_number(option, part) for part in text.split(",")]


def parse_names(text: str | None) -> list[str]:
    """The names in `A,B`. One that holds a comma stands in double quotes."""
    lines = csv.reader((text or "").splitlines(), skipinitialspace=True)
    return [name.strip() for names in lines for name in names if name.strip()]


def parse_parameters(texts: Sequence[str] | None) -> dict[str, list[Any]]:
    """The values that each parameter was given."""
    from setrules.rules.parameters import typed

    values: dict[str, list[Any]] = {}
    for text in dict.fromkeys(texts or ()):
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"--parameter needs NAME=VALUE, not {text!r}.")
        values.setdefault(name, []).append(typed(value))
    return values
