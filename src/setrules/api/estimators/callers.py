"""Refusing the two uses of scikit-learn's tools that would leak rows into a calibration.

A pipeline does not tell a step what came before it, and a search without metadata routing does
not tell an estimator that the rows have groups. Both can be seen only on the call stack.
"""

import inspect
from collections.abc import Iterator
from types import FrameType
from typing import Any

from sklearn import get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from setrules.base.errors import InputError


def refuse_earlier_steps(estimator: Any) -> None:
    """Refuse to be fitted by a pipeline whose earlier steps have learned from the same rows."""
    name = type(estimator).__name__
    for frame in _callers():
        if not frame.f_code.co_name.startswith("fit"):
            continue
        caller = frame.f_locals.get("self")
        if isinstance(caller, Pipeline) and _learns_before(caller, type(estimator)):
            raise InputError(
                f"{name} cannot follow other steps of a Pipeline: they learn from its calibration "
                "rows too, which voids the guarantee. Put the pipeline inside, as in "
                f"{name}(make_pipeline(StandardScaler(), LogisticRegression()))."
            )


def refuse_withheld_groups(estimator: Any) -> None:
    """Refuse to be cloned by a search or a cross-validation that keeps `groups` to itself.

    Cloning happens in the user's process, also where the fits run in others.
    """
    if get_config()["enable_metadata_routing"]:
        return
    for frame in _callers():
        if not frame.f_globals.get("__name__", "").startswith("sklearn."):
            continue
        routed = frame.f_locals.get("routed_params") or {}
        if routed.get("splitter", {}).get("split", {}).get("groups") is None:
            continue
        passed_on = routed.get("estimator", {}).get("fit", {})
        if not any(name.split("__")[-1] == "groups" for name in passed_on):
            raise InputError(
                f"scikit-learn gives `groups` to its splitter only, so {type(estimator).__name__} "
                "would divide the groups in its own splits. Call "
                "sklearn.set_config(enable_metadata_routing=True) first. A search's fit then takes "
                'groups=, and cross_validate takes params={"groups": groups}.'
            )


def _callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def _learns_before(pipeline: Pipeline, kind: type) -> bool:
    """Whether the last step is or holds an estimator of this kind, and an earlier one is fitted."""
    *earlier, last = (step for _, step in pipeline.steps)
    parts = [last]
    if hasattr(last, "get_params"):
        parts.extend(last.get_params().values())
    if not any(isinstance(part, kind) for part in parts):
        return False
    return any(hasattr(step, "fit") and not isinstance(step, FrozenEstimator) for step in earlier)
