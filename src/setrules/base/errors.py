"""The error and the warning that are meant for users."""

import inspect
import warnings

# Code that stands between a user's line and a warning.
_LIBRARIES = ("setrules", "sklearn", "joblib", "contextlib", "functools")


class InputError(ValueError):
    """Bad input. The message names the cause, and commands print it without a traceback."""


class TooFewRows(InputError):
    """No rule has the guarantee, short of selecting every class."""


class InputWarning(UserWarning):
    """The input was usable, but the user should know something about it or about the result."""


def warn(message: str) -> None:
    """Give an `InputWarning` that names the user's own line, however deep the call."""
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame = frame.f_back
        level += 1
    warnings.warn(message, InputWarning, stacklevel=level)
