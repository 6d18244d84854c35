"""Options that several commands share, and parsing their values."""

import csv
import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from typing import Annotated, Any

import typer

from setrules.base.errors import InputError

Command = Callable[..., None]


def option(metavar: str, text: str, name: str | None = None) -> Any:
    """An option that takes a value. By default it is named after its parameter."""
    names = [] if name is None else [name]
    return typer.Option(*names, metavar=metavar, help=text)


def flag(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def with_option_groups(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Let a command take a group of options as one parameter, whose type is a dataclass.

    Typer sees an option for each field, except those named in `without`, which keep their defaults.
    """

    def decorate(command: Command) -> Command:
        shown = []
        groups = {}
        for parameter in inspect.signature(command).parameters.values():
            if not is_dataclass(parameter.annotation):
                shown.append(parameter)
                continue
            groups[parameter.name] = parameter.annotation
            members = inspect.signature(parameter.annotation).parameters.values()  # type: ignore[arg-type]
            shown += [member for member in members if member.name not in without]

        @functools.wraps(command)
        def with_groups(**values: Any) -> None:
            for name, group in groups.items():
                own = [field.name for field in fields(group) if field.name not in without]
                values[name] = group(**{member: values.pop(member) for member in own})  # type: ignore[operator]
            command(**values)

        with_groups.__signature__ = inspect.Signature(shown)  # type: ignore[attr-defined]
        with_groups.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
        return with_groups

    return decorate


def given(group: Any) -> dict[str, Any]:
    """The options of a group that differ from their defaults."""
    defaults = asdict(type(group)())
    return {name: value for name, value in asdict(group).items() if value is not defaults[name]}


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    """How a rule is calibrated. Each field is an argument of `fit_rule` and `compare_rules`."""

    confidence: Annotated[
        float | None, option("P", "Hold with this probability, not on average.")
    ] = None
    per_class: Annotated[bool, flag("--per-class", "The coverage holds in each class.")] = False
    keep_top: Annotated[
        bool, flag("--keep-top", "Always select the likeliest class: no empty set.")
    ] = False
    break_ties: Annotated[
        bool | None,
        flag(
            "--break-ties/--no-break-ties",
            "Meet the goal exactly, by a random draw for each row: always, or never. By default, "
            "where that makes the sets clearly smaller.",
        ),
    ] = None
    recalibrate: Annotated[
        str | None,
        option(
            "MAP",
            "Improve the probabilities first: temperature, matrix, shape, auto or none. By "
            "default auto for --costs and --cross-fit, and else none.",
        ),
    ] = None
    cross_fit: Annotated[
        bool,
        flag(
            "--cross-fit",
            "Use every row both to learn and to set the cut. The coverage then has no proof.",
        ),
    ] = False


Parameters = Annotated[
    list[str] | None, option("NAME=VALUE", "A rule's parameter. Repeat it to compare values.")
]
Seed = Annotated[int, option("N", "The seed of everything random.")]
Force = Annotated[bool, flag("--force", "Replace a file that this command did not write.")]
ForceWithLabels = Annotated[
    bool,
    flag(
        "--force",
        "Replace a file that this command did not write, and accept rows that seem not to match "
        "their labels.",
    ),
]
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
