"""The studies, in the order of the report."""

from importlib import import_module

from setrules.study.declaration import Study

_NAMES = ("benchmark", "selection", "simulation", "constraints")

STUDIES: dict[str, Study] = {
    name: import_module(f"setrules.study.{name}.declaration").STUDY for name in _NAMES
}
