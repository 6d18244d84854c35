"""What to offer when limits conflict: each limit in turn, loosened as little as will do."""

import math
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from setrules.base.arrays import Floats, Ints
from setrules.base.errors import InputError
from setrules.fitting.limits.problem import (
    ERROR,
    FIRST_CLASS,
    MEAN_SIZE,
    REJECTION,
    LimitProblem,
    Rates,
    in_words,
)
from setrules.fitting.limits.solvers import Fit
from setrules.inputs.arguments import SMALLEST_FRACTION

_MOST_CLASS_OFFERS = 5  # each costs a dozen fits, so more class limits than this move together


class UnmetLimits(InputError):
    """No rule meets the limits. `nearest` holds limits that can be met, as keyword arguments."""

    nearest: list[dict[str, object]]


def refusal(problem: LimitProblem, fit: Fit, certified: bool) -> UnmetLimits:
    """The error for limits at which `fit` fails. `fit` has succeeded at each of its offers."""
    asked, limits = problem.limits.as_array(), _separate_limits(problem)
    singly = (_least_that_fits(problem, fit, asked, places) for places in limits)
    if offers := [offer for offer in singly if offer is not None]:
        advice = "The nearest that can, each with the other limits as they are: "
    elif (offer := _loosen_several(problem, fit, limits)) is not None:
        offers = [offer]
        advice = "Loosening one is not enough. The nearest that can, with any others as they are: "
    else:
        advice = "No looser limits can either: add rows"
    message = (
        f"These limits cannot be {'certified' if certified else 'met'} together: "
        f"{in_words(problem.limits, problem.classes)}. "
        f"{advice}{'; or '.join(_changes(problem, offer) for offer in offers)}."
    )
    if certified and offers:
        message += " An offer is chosen on these rows, so certify it on new ones for the guarantee."
    error = UnmetLimits(message)
    error.nearest = [Rates.from_array(offer).by_name(problem.classes) for offer in offers]
    return error


def _separate_limits(problem: LimitProblem) -> list[Ints]:
    """Each limit's places in `Rates.as_array`. One value for all classes is one limit."""
    asked, own = problem.limits.as_array(), problem.limits.class_error
    classes = FIRST_CLASS + np.flatnonzero(np.isfinite(own))
    together = len(classes) > _MOST_CLASS_OFFERS or (own == own[0]).all()
    limits = [[MEAN_SIZE], [REJECTION], *([classes] if together else classes[:, None]), [ERROR]]
    return [np.array(places) for places in limits if np.isfinite(asked[places]).any()]


def _least_that_fits(
    problem: LimitProblem, fit: Fit, limits: Floats, places: Ints
) -> Floats | None:
    """`limits`, with those at `places` raised to the least candidate at which `fit` succeeds.

    The bisection always starts from all candidates. So where `fit` succeeds and fails by turns, as
    a statistical test can, the offer still does not depend on how tight the request was.
    """

    def raised(value: float) -> Floats:
        values = limits.copy()
        values[places] = np.maximum(limits[places], value)
        return values

    def fits(value: float) -> bool:
        return value > limits[places].min() and _fits(problem, fit, raised(value))

    *candidates, loosest = _candidates(problem, places)
    if not fits(loosest):
        return None
    return raised([*candidates, loosest][bisect_left(candidates, True, key=fits)])


def _loosen_several(problem: LimitProblem, fit: Fit, limits: list[Ints]) -> Floats | None:
    """Lift all limits, then bring each back as far as it will go, those on errors first."""
    asked = problem.limits.as_array()
    offer = asked.copy()
    for places in limits:
        offer[places] = np.maximum(asked[places], _candidates(problem, places)[-1])
    if not _fits(problem, fit, offer):
        return None
    for places in reversed(limits):
        restored = offer.copy()
        restored[places] = asked[places]
        if _fits(problem, fit, restored):
            offer = restored
        elif (least := _least_that_fits(problem, fit, restored, places)) is not None:
            offer = least
    return offer


def _fits(problem: LimitProblem, fit: Fit, limits: Floats) -> bool:
    return fit(replace(problem, limits=Rates.from_array(limits))) is not None


def _candidates(problem: LimitProblem, places: Ints) -> list[float]:
    """A limit's values of three digits, rising. They print exactly, so an offer works as typed."""
    classes = len(problem.classes)
    low, high = (1, classes) if places[0] == MEAN_SIZE else (SMALLEST_FRACTION, 0.999)
    decades = range(round(math.log10(low)), math.ceil(math.log10(high)))
    values = (float(f"{digits}e{decade - 2}") for decade in decades for digits in range(100, 1000))
    return [*(value for value in values if value < high), high]


def _changes(problem: LimitProblem, offer: Floats) -> str:
    """The limits that an offer loosens, in words."""
    changed = Rates.from_array(np.where(offer > problem.limits.as_array(), offer, np.inf))
    raised = changed.class_error[np.isfinite(changed.class_error)]
    if not _MOST_CLASS_OFFERS < len(raised) < len(problem.classes):
        return in_words(changed, problem.classes)
    others = replace(changed, class_error=np.full(len(problem.classes), np.inf))
    words = [
        in_words(others, problem.classes),
        f"every class limit below {raised[0]:g} raised to it",
    ]
    return " and ".join(filter(None, words))
