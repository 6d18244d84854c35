"""The kinds of fitted rule, by the entry `rule` of their files."""

from importlib import import_module

from setrules.fitting.goal import Goal
from setrules.fitting.limits.rule import SavedLimits
from setrules.fitting.saved_rule import SavedRule
from setrules.fitting.selector import Record, Selector
from setrules.fitting.threshold.rule import SavedThresholdRule
from setrules.fitting.triage.rule import SavedTriage

_KINDS: dict[str, type[SavedRule]] = {
    "limits": SavedLimits,
    "triage": SavedTriage,
}


def saved_form(name: object) -> type[SavedRule]:
    """Any name that is not listed is that of a rule with a threshold, such as `ha`."""
    return _KINDS.get(str(name), SavedThresholdRule)


def goal_for_refit(selector: Selector, record: Record) -> Goal:
    """Ask the `goal.py` of the selector's own folder, which serving has not had to import."""
    folder = type(selector).__module__.rpartition(".")[0]
    return import_module(f"{folder}.goal").goal_for_refit(selector, record)
