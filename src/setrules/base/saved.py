"""Checking what was read from a saved rule's JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from setrules.base.errors import InputError


class Saved(BaseModel):
    """Entries of a saved rule. Unknown entries are refused, and no type is converted."""

    model_config = ConfigDict(strict=True, extra="forbid")

    @classmethod
    def checked(cls, content: Any) -> Self:
        """The content as this model, or an `InputError` that names the first wrong entry."""
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            subject = f"The entry {fault['loc'][0]!r}" if fault["loc"] else "The saved rule"
            raise InputError(f"{subject} is wrong. {fault['msg']}.") from error


def check_version(version: Any, newest: int) -> None:
    """Call this first: a newer format's other entries would only give confusing errors."""
    if type(version) is not int or version < 1:
        raise InputError(f"The entry 'format_version' is wrong. {version!r} is no version.")
    if version > newest:
        raise InputError(
            f"The rule has format version {version!r}, and this setrules reads version "
            f"{newest}. Upgrade setrules."
        )
