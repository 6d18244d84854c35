"""The goals that `setrules fit` takes, and the library's function for each kind of them.

Each field of a group of options is named after the argument that it sets; a limit has `max_` too.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import setrules
from setrules.base.errors import InputError
from setrules.cli.options import (
    RuleOptions,
    flag,
    given,
    option,
    parse_number,
    parse_numbers,
    parse_parameters,
)
from setrules.cli.reading import UnknownLabel

if TYPE_CHECKING:
    from setrules import FittedRule

# Takes the rows and a seed, as keyword arguments.
Fitter = Callable[..., "FittedRule"]

_GOALS = "--threshold, --mean-size, --costs, --coverage and --best-tradeoff"
_TRIAGE = "--max-answer-error, --max-list-error, --max-size"


@dataclass(frozen=True, kw_only=True)
class GoalOptions:
    threshold: Annotated[float | None, option("T", "Goal: this threshold.")] = None
    mean_size: Annotated[float | None, option("S", "Goal: this mean set size.")] = None
    costs: Annotated[
        str | None,
        option(
            "ERROR,CLASS[,CORRECT]",
            "Goal: the least cost. CLASS is the cost of each selected class, or for chow "
            "that of a rejection.",
        ),
    ] = None
    coverage: Annotated[float | None, option("C", "Goal: guarantee this coverage.")] = None
    best_tradeoff: Annotated[bool, flag("--best-tradeoff", "Goal: best trade-off.")] = False


@dataclass(frozen=True, kw_only=True)
class LimitOptions:
    max_error: Annotated[float | None, option("E", "Limit: share of sets that miss.")] = None
    max_mean_size: Annotated[float | None, option("S", "Limit: mean set size.")] = None
    max_class_error: Annotated[
        list[str] | None, option("[CLASS=]E", "Limit: the error in every class, or in one.")
    ] = None
    max_rejection: Annotated[float | None, option("R", "Limit: share of rejections.")] = None
    rejection_size: Annotated[
        int | None, option("K", "For limits: sets this large are rejections. By default, all.")
    ] = None
    class_cost: Annotated[
        float | None, option("COST", "For limits: the cost of a class, where an error costs 1.")
    ] = None
    calibration: Annotated[
        str | None, option("NAME", "For limits: certified (default), empirical or plugin.")
    ] = None


@dataclass(frozen=True, kw_only=True)
class TriageOptions:
    answer_error: Annotated[
        float | None,
        option("E", "For triage: share of answers that are wrong.", name="--max-answer-error"),
    ] = None
    list_error: Annotated[
        float | None,
        option("E", "For triage: share of shortlists that miss.", name="--max-list-error"),
    ] = None
    max_size: Annotated[
        int | None, option("K", "For triage: most classes on a shortlist. By default, 3.")
    ] = None
    unknown_label: UnknownLabel = None


@dataclass(frozen=True, kw_only=True)
class Request:
    """All that was asked of the fit."""

    rule: str
    goal: GoalOptions
    calibration: RuleOptions
    limits: LimitOptions
    triage: TriageOptions
    parameters: list[str] | None
    has_features: bool
    has_class_mix: bool

    def fitter(self) -> Fitter:
        """Refuse options that do not go together, before any file is read."""
        if self.calibration.cross_fit and self.rule in _FITTERS:
            raise InputError(f"--rule {self.rule} cannot be cross-fitted. Leave out --cross-fit.")
        if self.has_class_mix and self.rule in _FITTERS:
            raise InputError(
                f"--rule {self.rule} takes no --class-mix. Fit it on rows that have the new mix."
            )
        return _FITTERS.get(self.rule, _threshold_fitter)(self)

    @property
    def has_threshold_options(self) -> bool:
        return bool(
            given(self.goal) or self.calibration.per_class or self.parameters or self.has_features
        )

    @property
    def common_arguments(self) -> dict[str, Any]:
        """Those that every fitting function takes."""
        shared = ("confidence", "recalibrate")
        return {name: value for name, value in given(self.calibration).items() if name in shared}


def _threshold_fitter(request: Request) -> Fitter:
    from setrules.rules.registry import resolve_rule

    _refuse_triage_options(request)
    parameters = _single_values(parse_parameters(request.parameters))
    has_threshold = resolve_rule(request.rule, parameters).has_threshold
    if given(request.limits):
        raise InputError("The options for limits go with --rule limits only.")
    goal = given(request.goal)
    if has_threshold and len(goal) != 1:
        raise InputError(f"Give exactly one of {_GOALS}.")
    if "costs" in goal:
        goal["costs"] = parse_numbers("--costs", goal["costs"])
    return partial(
        setrules.fit_rule,
        rule=request.rule,
        parameters=parameters,
        **goal,
        **given(request.calibration),
    )


def _limits_fitter(request: Request) -> Fitter:
    _refuse_triage_options(request)
    limits = {name.removeprefix("max_"): value for name, value in given(request.limits).items()}
    if request.has_threshold_options or not limits:
        raise InputError(
            "--rule limits takes one or more of --max-error, --max-mean-size, "
            "--max-class-error and --max-rejection, and no other goal or parameter."
        )
    is_certified = request.limits.calibration in (None, "certified")
    if request.calibration.confidence is not None and not is_certified:
        raise InputError("--confidence goes with --calibration certified only.")

    def fit(**rows: Any) -> "FittedRule":
        class_error = _class_limits(request.limits.max_class_error or [], rows["classes"])
        arguments = {**limits, **request.common_arguments, "class_error": class_error}
        return setrules.fit_limits(**rows, **arguments)

    return fit


def _triage_fitter(request: Request) -> Fitter:
    has_others = (
        request.has_threshold_options or given(request.limits) or request.calibration.break_ties
    )
    if has_others or request.triage.answer_error is None:
        raise InputError(
            f"--rule triage takes {_TRIAGE}, of which it needs the first, and no other goal, "
            "limit or parameter."
        )
    return partial(setrules.fit_triage, **given(request.triage), **request.common_arguments)


_FITTERS = {"limits": _limits_fitter, "triage": _triage_fitter}


def _refuse_triage_options(request: Request) -> None:
    if given(request.triage):
        raise InputError(f"{_TRIAGE} and --unknown-label go with --rule triage only.")


def _single_values(parameters: dict[str, list[Any]]) -> dict[str, Any]:
    for name, values in parameters.items():
        if len(values) > 1:
            raise InputError(f"--parameter {name} has several values. Fit takes one, compare any.")
    return {name: values[0] for name, values in parameters.items()}


def _class_limits(texts: list[str], classes: Iterable[object]) -> float | dict[str, float] | None:
    """A bare number limits every class that has no limit of its own."""
    limits: dict[str | None, float] = {}
    for text in texts:
        name, equals, value = text.rpartition("=")
        limit = parse_number("--max-class-error", value)
        if limits.setdefault(name if equals else None, limit) != limit:
            raise InputError(f"--max-class-error gives {name or 'every class'} two limits.")
    bare = limits.get(None)
    named = {name: limit for name, limit in limits.items() if name is not None}
    if not named:
        return bare
    if bare is None:
        return named
    return dict.fromkeys(map(str, classes), bare) | named
