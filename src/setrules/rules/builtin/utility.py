"""Sets that maximise an expected utility. Each function is g(s): see `UtilityRule`."""

from setrules.base.arrays import Floats, Ints
from setrules.curves import metrics
from setrules.rules.parameters import NotNegative
from setrules.rules.ranked import UtilityRule
from setrules.rules.registry import define

_DISCOUNTED = "Zaffalon, Corani and Mauá 2012"


@define(UtilityRule, _DISCOUNTED)
def u65(sizes: Ints) -> Floats:
    """The set of best expected utility, where a correct pair earns 0.65."""
    return metrics.u65_gain(sizes)


@define(UtilityRule, _DISCOUNTED)
def u80(sizes: Ints) -> Floats:
    """The set of best expected utility, where a correct pair earns 0.80."""
    return metrics.u80_gain(sizes)


@define(UtilityRule, "del Coz, Díez and Bahamonde 2009")
def f_beta(sizes: Ints, beta: NotNegative = 1.0) -> Floats:
    """The set of best expected F-measure."""
    # Recall weighs beta times as much as precision.
    return (1 + beta**2) / (beta**2 + sizes)
