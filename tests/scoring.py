"""Rules applied to bare arrays."""

from setrules.rules.registry import built_in_rules
from setrules.rules.rows import LabelledRows, Rows
from setrules.rules.scorer import scorer

_ALL = built_in_rules() | {"pe": built_in_rules()["pe"].with_parameters(lam=0.0)}
RULES = {name: rule for name, rule in _ALL.items() if not rule.learns}


def labelled(probabilities, labels, ids=None):
    classes = tuple(range(probabilities.shape[1]))
    return LabelledRows(probabilities, ids, labels=labels, classes=classes)


def score_rows(rule, probabilities, labels, ids=None):
    return scorer(rule).outcome(labelled(probabilities, labels, ids)).rows


def class_scores(rule, probabilities, ids=None):
    return scorer(rule).scores(Rows(probabilities, ids))
