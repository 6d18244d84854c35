"""Which rows of two runs should be equal.

Seeds derive from names, so the rows of one dataset, classifier, rule or simulated draw do not
depend on which others a run has. These four are the *kinds* of a run's *members*. A table without
a column for a kind may sum over its members, and so needs the same ones in both runs.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from setrules.base.wording import listed
from setrules.study.declaration import Study
from setrules.study.registry import STUDIES

Provenance = Mapping[str, Any]
Members = dict[str, Any]  # each one's definition, by its name

# These settings change no value: they choose the members, the files' sources or the figures' size.
_CHOICES = {
    *("format_version", "studies", "mirror", "offline", "strict", "figure_width"),
    *("datasets", "custom_datasets", "custom_posteriors", "benchmark.datasets"),
    *("classifiers", "classifier_settings", "custom_classifiers"),
    *("rules", "rule_settings", "custom_rules", "benchmark.more_rules"),
    "simulation.draws",
}
# The study that a setting belongs to. Any other setting bears on all of them.
_OWNERS = {key: study.name for study in STUDIES.values() for key in study.settings}
_OWNERS |= {"thresholds": "selection", "bootstrap": "selection"}

_KINDS = {"simulation": ("draw",), "constraints": ("dataset", "classifier")}
_USUAL_KINDS = ("dataset", "classifier", "rule")


@dataclass(frozen=True)
class Overlap:
    """What two runs share of one study. `unshared` has the kinds in whose members they differ."""

    other_settings: list[str]
    unshared: dict[str, set[str]]

    @classmethod
    def of(cls, study: Study, ours: Provenance, theirs: Provenance) -> "Overlap":
        our_settings = _settings_of(study, ours)
        their_settings = _settings_of(study, theirs)
        unshared = {}
        for kind in _KINDS.get(study.name, _USUAL_KINDS):
            our_members = _members(kind, study, ours)
            their_members = _members(kind, study, theirs)
            # Their order counts too: it decides which of a pair comes first in a test.
            if list(our_members.items()) != list(their_members.items()):
                unshared[kind] = _differing_keys(our_members, their_members)
        return cls(sorted(_differing_keys(our_settings, their_settings)), unshared)

    def obstacle(self, table: pd.DataFrame | None = None) -> str | None:
        """Why no row of a table can be compared. Without one, why the whole study cannot."""
        if self.other_settings:
            return f"the runs differ in the settings {listed(self.other_settings)}"
        kinds = [kind for kind in self.unshared if table is None or _sums_over(kind, table)]
        if kinds:
            return f"the runs differ in their {listed(f'{kind}s' for kind in kinds)}"
        return None

    def shared_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        for kind, names in self.unshared.items():
            if (members := _members_of_rows(kind, table)) is not None:
                table = table[~members.isin(names)]
        return table


def _sums_over(kind: str, table: pd.DataFrame) -> bool:
    if kind == "draw":  # a table that neither names nor counts draws is of the first
        return "draws" in table
    # A rank over datasets names its rule, but depends on the other rules too.
    return "dataset" not in table or _members_of_rows(kind, table) is None


def _members_of_rows(kind: str, table: pd.DataFrame) -> pd.Series | None:
    if kind in table:
        return table[kind].astype(str)
    if kind == "rule" and "method" in table:  # such as ha+auto
        return table["method"].str.replace(r"\+.*", "", regex=True)
    return None


def _differing_keys(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> set[str]:
    in_both = ours.keys() & theirs.keys()
    return (ours.keys() ^ theirs.keys()) | {key for key in in_both if ours[key] != theirs[key]}


def _settings_of(study: Study, provenance: Provenance) -> dict[str, Any]:
    """The settings that bear on the study's values, by their dotted keys."""
    found: dict[str, Any] = {}
    for key, value in provenance["settings"].items():
        if key in _CHOICES or _OWNERS.get(key, study.name) != study.name:
            continue
        if isinstance(value, dict):
            found |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            found[key] = value
    return {key: value for key, value in found.items() if key not in _CHOICES}


def _members(kind: str, study: Study, provenance: Provenance) -> Members:
    if kind == "dataset":
        return _datasets(study, provenance)
    if kind == "classifier":
        return _classifiers(provenance)
    if kind == "rule":
        return _rules(study, provenance)
    return dict.fromkeys(map(str, range(provenance["settings"]["simulation"]["draws"])))


def _datasets(study: Study, provenance: Provenance) -> Members:
    """A built-in dataset is defined by its name, so that reading it otherwise is a difference."""
    settings = provenance["settings"]
    origins = provenance["datasets"]
    names = settings["datasets"]
    if not study.uses_datasets:
        names = settings[study.name]["datasets"] or origins
    own_names = [*settings["custom_datasets"], *settings["custom_posteriors"]]
    members: Members = {name: None for name in names if origins.get(name, {}).get("available")}
    return members | {name: origins.get(name, {}).get("sha256") for name in own_names}


def _classifiers(provenance: Provenance) -> Members:
    settings = provenance["settings"]
    members = {name: settings["classifier_settings"].get(name) for name in settings["classifiers"]}
    for name, entry in settings["custom_classifiers"].items():
        members[name] = (entry, _own_code(provenance))
    return members


def _rules(study: Study, provenance: Provenance) -> Members:
    settings = provenance["settings"]
    names = [*settings["rules"], *settings.get(study.name, {}).get("more_rules", [])]
    members = {name: settings["rule_settings"].get(name) for name in names}
    members |= {name: _own_code(provenance) for name in names if "." in name}
    for name, entry in settings["custom_rules"].items():
        members[name] = (entry, settings["rule_settings"], _own_code(provenance))
    return members


def _own_code(provenance: Provenance) -> tuple[dict[str, str], list[str]]:
    """The hashes of the user's modules and files. A file's path varies with the working folder."""
    own = provenance["own_code"]
    return own["modules"], sorted(own["files"].values())
