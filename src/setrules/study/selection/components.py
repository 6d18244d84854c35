"""The cells whose classifier sees principal components only, which favours the neighbours."""

from collections.abc import Mapping
from typing import Any

from setrules.base.wording import listed
from setrules.study.classifiers.registry import BUILT_IN, model_module
from setrules.study.classifiers.settings import DESCRIPTIONS
from setrules.study.datasets.catalogue import CATALOGUE
from setrules.study.report.verdicts import Tables


def on_components(tables: Tables, settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    models = {name: own["estimator"] for name, own in settings["custom_classifiers"].items()}
    reducing = [x for x in BUILT_IN if getattr(model_module(x).build(), "uses_components", False)]
    reduced = [name for name, entry in CATALOGUE.items() if entry.components]
    cells = tables["classifiers"][["dataset", "classifier"]].to_numpy()
    return [(data, x) for data, x in cells if data in reduced and models.get(x, x) in reducing]


def components_note(cells: list[tuple[str, str]]) -> str:
    if not cells:
        return ""
    datasets, classifiers = map(dict.fromkeys, zip(*cells, strict=True))
    counts = " or ".join(dict.fromkeys(str(CATALOGUE[name].components) for name in datasets))
    named = listed(f"{DESCRIPTIONS[x]} ({x})" if x in DESCRIPTIONS else x for x in classifiers)
    return (
        f"Only {counts} principal components of {listed(datasets)} are given to {named}, while "
        "neighbours are found with every feature."
    )
