"""What a rule is called, where its formula is, and its parameters."""

import inspect
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from setrules.base.errors import InputError
from setrules.base.names import unknown_name
from setrules.rules.parameters import checked_value, parameters_of


@dataclass(frozen=True, eq=False)
class Definition:
    """The registry fills this in, so the author of a rule need not.

    Attributes
    ----------
    source : the function or class that holds the formula and the parameters.
    reference : the publication that it comes from.
    path : the built-in name or dotted path by which the rule was found.
    minimises : for true posteriors, the threshold from costs gives the least cost of errors and
        of selected "classes", or of errors and "rejections".
    by_default : it takes part in a comparison or a study that names no rules.
    given : the parameters that were set.
    """

    name: str
    source: Any
    summary: str = ""
    reference: str = ""
    path: str | None = None
    minimises: Literal["classes", "rejections"] | None = None
    by_default: bool = True
    given: Mapping[str, Any] = field(default_factory=dict)

    @property
    def signature(self) -> dict[str, inspect.Parameter]:
        return parameters_of(self.source)

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter that has one."""
        defaults = {
            name: parameter.default
            for name, parameter in self.signature.items()
            if parameter.default is not parameter.empty and parameter.default is not None
        }
        return {**defaults, **self.given}

    def with_parameters(self, /, **values: Any) -> Self:
        signature = self.signature
        for name in values.keys() - signature.keys():
            raise unknown_name(f"parameter of {self.name}", name, signature)
        checked = {name: checked_value(signature[name], v, self.name) for name, v in values.items()}
        return replace(self, given={**self.given, **checked})

    @property
    def module(self) -> str:
        """The dotted path of the code that defines the rule."""
        return self.path if self.path and "." in self.path else self.source.__module__

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """Report a failure of the rule's own code as bad input."""
        try:
            yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"The rule {self.name} failed with {cause}{_place(error)}") from error


def _place(error: BaseException) -> str:
    """The last line that ran in the rule's own file, which is the first outside this package."""
    frames = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("setrules", "contextlib")
    ]
    if not frames:
        return ""
    file = frames[0][0]
    line = [line for name, line in frames if name == file][-1]
    return f" (line {line} of {Path(file).name})"
