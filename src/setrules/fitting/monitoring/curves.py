"""The curve on which a rule's operating point is shown."""

from typing import Any

from setrules.curves.exact import Curve
from setrules.rules.registry import resolve_rule
from setrules.rules.rows import LabelledRows
from setrules.rules.rule import Rule
from setrules.rules.scorer import scorer


def coverage_curve(rows: LabelledRows, rule: Rule | None = None) -> dict[str, Any]:
    """Coverage against mean size as one threshold moves. `ha` stands in for a rule with none."""
    if rule is None:
        rule = resolve_rule("ha")
    sizes, coverages = Curve(scorer(rule).scored(rows), overwrite=True).points
    return {rule.name: {"mean_size": sizes.tolist(), "coverage": coverages.tolist()}}
