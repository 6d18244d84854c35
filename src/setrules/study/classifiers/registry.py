"""From a classifier's name to its module, which is imported only when it is used.

A job thus pays for no other classifier's imports, and editing one classifier reruns only that one.
"""

import importlib
import pkgutil
from types import ModuleType

from setrules.study.classifiers import builtin

BUILT_IN = [module.name for module in pkgutil.iter_modules(builtin.__path__)]
EXTERNAL = "external"


def module_name(model: str) -> str:
    """`model` is a built-in name, `external`, or the dotted path of a user's estimator."""
    if model in BUILT_IN:
        return f"{builtin.__name__}.{model}"
    return f"{__package__}.{EXTERNAL if model == EXTERNAL else 'custom'}"


def model_module(model: str) -> ModuleType:
    """The module that holds the model's `PROFILE` and its `build(**settings)`."""
    return importlib.import_module(module_name(model))
