"""The kinds of fitted rule, by the entry `rule` of their files."""

from setrules.fitting.limits.rule import SavedLimits
from setrules.fitting.saved_rule import SavedRule
from setrules.fitting.threshold.rule import SavedThresholdRule
from setrules.fitting.triage.rule import SavedTriage

_KINDS: dict[str, type[SavedRule]] = {
    "limits": SavedLimits,
    "triage": SavedTriage,
}


def saved_form(name: object) -> type[SavedRule]:
    """Any name that is not listed is that of a rule with a threshold, such as `ha`."""
    return _KINDS.get(str(name), SavedThresholdRule)
