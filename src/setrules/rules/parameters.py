"""A rule's parameters. Their names, defaults and bounds are read from its signature."""

import inspect
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, get_args, get_origin

import numpy as np

from setrules.base.errors import InputError
from setrules.base.names import unknown_name


@dataclass(frozen=True)
class Between:
    """The bounds of a number, ends included, as in `Annotated[float, Between(0, 1)]`."""

    low: float = -math.inf
    high: float = math.inf


NotNegative = Annotated[float, Between(0, 1e6)]


def parameters_of(source: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """A class's arguments, or those of a function that have bounds or a number as default."""
    return {
        name: parameter
        for name, parameter in inspect.signature(source).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        and (inspect.isclass(source) or _bounds(parameter))
    }


def argument_names(function: Callable[..., Any]) -> frozenset[str]:
    """The names that a function or method takes. A study asks this many thousand times."""
    function = getattr(function, "__func__", function)
    if inspect.isfunction(function):
        return _remembered_names(function)
    return frozenset(inspect.signature(function).parameters)


@lru_cache
def _remembered_names(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


def checked_value(parameter: inspect.Parameter, value: Any, rule: str) -> Any:
    """The value as a plain Python one, or an error that names the parameter and the rule."""
    if isinstance(value, np.generic):
        value = value.item()
    if get_origin(parameter.annotation) is Literal:
        choices = get_args(parameter.annotation)
        if value not in choices:
            raise unknown_name(f"choice of {parameter.name} for {rule}", str(value), choices)
        return value
    bounds = _bounds(parameter)
    if bounds is not None:
        _check_number(value, bounds, subject=f"The parameter {parameter.name} of {rule}")
    return value


def _check_number(value: Any, bounds: Between, subject: str) -> None:
    is_nan = isinstance(value, float) and math.isnan(value)
    is_flag_for_a_number = isinstance(value, bool) and bounds != Between()
    if not isinstance(value, int | float) or is_nan or is_flag_for_a_number:
        raise InputError(f"{subject} must be a number, not {value!r}.")
    overflows_a_float = sys.float_info.max < abs(value) < math.inf
    if overflows_a_float or not bounds.low <= value <= bounds.high:
        raise InputError(
            f"{subject} must be from {bounds.low:,.12g} to {bounds.high:,.12g}, not {value}."
        )


def typed(value: Any) -> Any:
    """Text from a command line or a config file as the number or truth value that it spells."""
    if not isinstance(value, str):
        return value
    for kind in (int, float):
        try:
            return kind(value)
        except ValueError:
            continue
    return {"true": True, "false": False}.get(value.lower(), value)


def _bounds(parameter: inspect.Parameter) -> Between | None:
    """The stated bounds, or else open ones if the default is a number, or else None."""
    for mark in get_args(parameter.annotation):
        if isinstance(mark, Between):
            return mark
    return Between() if isinstance(parameter.default, int | float) else None
