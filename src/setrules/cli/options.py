"""Options that several commands share."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from setrules.base.errors import InputError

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
        "--parameter",
        metavar="NAME=VALUE",
        help="Set a rule's parameter, such as lam=-1 for pe. Repeat it to compare several values.",
    ),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of everything random.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def parse_number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{option} needs a number, not {text!r}.") from None


def parse_numbers(option: str, text: str) -> list[float]:
    return [parse_number(option, part) for part in text.split(",")]


def parse_names(text: str | None) -> list[str]:
    return [name.strip() for name in (text or "").split(",") if name.strip()]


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
