"""The error and the warning that are meant for users."""


class InputError(ValueError):
    """Bad input. The message names the cause, and commands print it without a traceback."""


class TooFewRows(InputError):
    """No rule has the guarantee, short of selecting every class."""


class InputWarning(UserWarning):
    """The input was usable, but the user should know something about it or about the result."""
