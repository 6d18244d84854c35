"""Decision rules that answer with a set of classes.

The names in `__all__` are the public API. Each is imported on first use, since every job of the
pipeline and `setrules --help` pass through this file.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from setrules.api.comparison import compare_rules as compare_rules
    from setrules.api.display import CurveDisplay as CurveDisplay
    from setrules.api.estimators.densities import gaussian_log_densities as gaussian_log_densities
    from setrules.api.estimators.limit_classifier import LimitClassifier as LimitClassifier
    from setrules.api.estimators.parzen import ParzenClassifier as ParzenClassifier
    from setrules.api.estimators.set_classifier import SetClassifier as SetClassifier
    from setrules.api.fitting import fit_limits as fit_limits
    from setrules.api.fitting import fit_rule as fit_rule
    from setrules.api.fitting import fit_triage as fit_triage
    from setrules.api.functions import curve as curve
    from setrules.api.functions import predict_set as predict_set
    from setrules.api.functions import threshold_for_costs as threshold_for_costs
    from setrules.api.functions import threshold_for_coverage as threshold_for_coverage
    from setrules.api.functions import threshold_for_mean_size as threshold_for_mean_size
    from setrules.api.functions import threshold_for_tradeoff as threshold_for_tradeoff
    from setrules.base.errors import InputError as InputError
    from setrules.base.errors import InputWarning as InputWarning
    from setrules.base.posteriors import Posteriors as Posteriors
    from setrules.base.posteriors import load_posteriors as load_posteriors
    from setrules.curves.exact import Curve as Curve
    from setrules.fitting.fitted import FittedRule as FittedRule
    from setrules.fitting.fitted import load_rule as load_rule
    from setrules.parzen.cutting_planes import InfeasibleError as InfeasibleError
    from setrules.parzen.problem import make_problem as make_problem
    from setrules.parzen.solver import solve as solve
    from setrules.rules.rejection import distance_rejected as distance_rejected

_MODULE_OF = {
    "Curve": "curves.exact",
    "CurveDisplay": "api.display",
    "FittedRule": "fitting.fitted",
    "InfeasibleError": "parzen.cutting_planes",
    "InputError": "base.errors",
    "InputWarning": "base.errors",
    "LimitClassifier": "api.estimators.limit_classifier",
    "ParzenClassifier": "api.estimators.parzen",
    "Posteriors": "base.posteriors",
    "SetClassifier": "api.estimators.set_classifier",
    "compare_rules": "api.comparison",
    "curve": "api.functions",
    "distance_rejected": "rules.rejection",
    "fit_limits": "api.fitting",
    "fit_rule": "api.fitting",
    "fit_triage": "api.fitting",
    "gaussian_log_densities": "api.estimators.densities",
    "load_posteriors": "base.posteriors",
    "load_rule": "fitting.fitted",
    "make_problem": "parzen.problem",
    "predict_set": "api.functions",
    "solve": "parzen.solver",
    "threshold_for_costs": "api.functions",
    "threshold_for_coverage": "api.functions",
    "threshold_for_mean_size": "api.functions",
    "threshold_for_tradeoff": "api.functions",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
