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
    offers, advice = _offers(problem, fit)
    verb = "certified" if certified else "met"
    asked = in_words(problem.limits, problem.classes)
    offered = "; or ".join(_changes(problem, offer) for offer in offers)
    message = f"These limits cannot be {verb} together: {asked}. {advice}{offered}."
    if certified and offers:
        message += " An offer is chosen on these rows, so certify it on new ones for the guarantee."
    error = UnmetLimits(message)
    error.nearest = [Rates.from_array(offer).by_name(problem.classes) for offer in offers]
    return error


def _offers(problem: LimitProblem, fit: Fit) -> tuple[list[Floats], str]:
    """Limits that can be met, each as in `Rates.as_array`, and the words that introduce them."""
    asked = problem.limits.as_array()
    offers = []
    for places in _separate_limits(problem):
        offer = _least_that_fits(problem, fit, asked, places)
        if offer is not None:
            offers.append(offer)
    if offers:
        return offers, "The nearest that can, each with the other limits as they are: "
    offer = _loosen_several(problem, fit)
    if offer is None:
        return [], "No looser limits can either: add rows"
    advice = "Loosening one is not enough. The nearest that can, with any others as they are: "
    return [offer], advice


def _separate_limits(problem: LimitProblem) -> list[Ints]:
    """Each limit's places in `Rates.as_array`, sizes first. One value for all classes is one."""
    class_limits = problem.limits.class_error
    class_places = FIRST_CLASS + np.flatnonzero(np.isfinite(class_limits))
    are_all_equal = (class_limits == class_limits[0]).all()
    if are_all_equal or len(class_places) > _MOST_CLASS_OFFERS:
        of_classes = [class_places.tolist()]
    else:
        of_classes = [[place] for place in class_places.tolist()]
    asked = problem.limits.as_array()
    possible = [[MEAN_SIZE], [REJECTION], *of_classes, [ERROR]]
    return [np.array(places) for places in possible if np.isfinite(asked[places]).any()]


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

    candidates = _candidates(problem, places)
    if not fits(candidates[-1]):
        return None
    first_that_fits = bisect_left(candidates[:-1], True, key=fits)
    return raised(candidates[first_that_fits])


def _loosen_several(problem: LimitProblem, fit: Fit) -> Floats | None:
    """Lift all limits, then bring each back as far as it will go, those on errors first."""
    asked = problem.limits.as_array()
    limits = _separate_limits(problem)
    offer = asked.copy()
    for places in limits:
        loosest = _candidates(problem, places)[-1]
        offer[places] = np.maximum(asked[places], loosest)
    if not _fits(problem, fit, offer):
        return None
    for places in reversed(limits):
        restored = offer.copy()
        restored[places] = asked[places]
        if _fits(problem, fit, restored):
            offer = restored
            continue
        partly_restored = _least_that_fits(problem, fit, restored, places)
        if partly_restored is not None:
            offer = partly_restored
    return offer


def _fits(problem: LimitProblem, fit: Fit, limits: Floats) -> bool:
    return fit(replace(problem, limits=Rates.from_array(limits))) is not None


def _candidates(problem: LimitProblem, places: Ints) -> list[float]:
    """A limit's values of three digits, rising. They print exactly, so an offer works as typed."""
    if places[0] == MEAN_SIZE:
        return _three_digit_values(low=1, high=len(problem.classes))
    return _three_digit_values(low=SMALLEST_FRACTION, high=0.999)


def _three_digit_values(low: float, high: float) -> list[float]:
    """From `low`, which is a power of ten, up to and including `high`."""
    decades = range(round(math.log10(low)), math.ceil(math.log10(high)))
    values = (float(f"{digits}e{decade - 2}") for decade in decades for digits in range(100, 1000))
    return [*(value for value in values if value < high), high]


def _changes(problem: LimitProblem, offer: Floats) -> str:
    """The limits that an offer loosens, in words."""
    n_classes = len(problem.classes)
    changed = Rates.from_array(np.where(offer > problem.limits.as_array(), offer, np.inf))
    raised = changed.class_error[np.isfinite(changed.class_error)]
    too_many_to_name = _MOST_CLASS_OFFERS < len(raised) < n_classes
    if not too_many_to_name:
        return in_words(changed, problem.classes)
    of_classes = f"every class limit below {raised[0]:g} raised to it"
    others = in_words(replace(changed, class_error=np.full(n_classes, np.inf)), problem.classes)
    return f"{others} and {of_classes}" if others else of_classes
