"""What the terminal and the report say of datasets that could not be had."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from setrules.base.names import some_of
from setrules.study.datasets.catalogue import BENCHMARK_ONLY


def shown_reasons(missing: Mapping[str, str]) -> list[str]:
    """Why each dataset is missing. The benchmark's are many and alike, so one stands for them."""
    hidden = [name for name in missing if name in BENCHMARK_ONLY][1:]
    reasons = [text for name, text in missing.items() if name not in hidden]
    if hidden:
        reasons.append("For the benchmark's other datasets, see data/sources/<dataset>.json.")
    return reasons


def missing_and_why(statuses: Mapping[str, Mapping[str, Any]]) -> str:
    """A line that names these datasets, and one for each cause."""
    by_cause = defaultdict(list)
    for name, status in statuses.items():
        by_cause[status.get("cause") or status["reason"]].append(name)
    heading = f"Missing datasets, left out: {some_of(statuses, most=4)}."
    if len(by_cause) == 1:
        return f"{heading}\n  The cause: {next(iter(by_cause))}."
    causes = [f"  {some_of(names, most=4)}: {cause}." for cause, names in by_cause.items()]
    return "\n".join([heading, *causes])
