"""The types of the settings' values, and the base class of their sections."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from setrules.base.errors import InputError
from setrules.base.names import unknown_name


def known(kind: str, name: str, valid: Collection[str]) -> str:
    if name not in valid:
        raise unknown_name(kind, name, valid)
    return name


def one_of(kind: str, *valid: str) -> AfterValidator:
    return AfterValidator(lambda name: known(kind, name, valid))


def not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise InputError(f"It must be a number, not {str(value).lower()}.")
    return value


def _listed(value: Any) -> Any:
    """`--config datasets=vowel` is a list of one."""
    return [value] if isinstance(value, str | int | float) else value


def _distinct(values: list[Any]) -> list[Any]:
    for value, count in Counter(values).items():
        if count > 1:
            raise InputError(f"{value!r} is listed twice.")
    return values


def increasing(values: list[float]) -> list[float]:
    if any(first >= second for first, second in pairwise(values)):
        raise InputError("The values must increase.")
    return values


def _existing_file(name: str) -> str:
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file {path.absolute()}.")
    return str(path)


def _usable_name(name: str) -> str:
    """A name becomes a folder, and a wildcard. Snakemake gives {x} and <x> meanings of its own."""
    if found := re.search(r"[/\\{}\x00-\x1f\x7f]|<[a-z][a-z0-9_]*>", name):
        raise InputError(f"A name becomes a file name, so it cannot hold {found[0]!r}.")
    if not name or name != name.strip() or name.startswith("."):
        raise InputError("A name cannot be empty, start with a dot, or start or end with a space.")
    if len(name.encode()) > 200:
        raise InputError("A name becomes a file name, so it can have 200 bytes at most.")
    return name


Whole = Annotated[int, BeforeValidator(not_boolean)]
Number = Annotated[float, BeforeValidator(not_boolean)]
Share = Annotated[Number, Field(gt=0, lt=1)]
Names = Annotated[list[str], BeforeValidator(_listed), AfterValidator(_distinct)]
Shares = Annotated[list[Share], BeforeValidator(_listed), AfterValidator(_distinct)]
Name = Annotated[str, AfterValidator(_usable_name)]
File = Annotated[str, AfterValidator(_existing_file)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Refuse unknown keys. A key without a value keeps its default."""
        if not isinstance(given, Mapping):
            return given
        for key in given:
            known("setting", str(key), cls.model_fields)
        # Within a map, --config passes `null` on as text.
        return {key: value for key, value in given.items() if value not in (None, "null")}
