"""What the terminal and the report say of datasets that could not be had."""

from collections.abc import Mapping

from setrules.study.datasets.catalogue import BENCHMARK_ONLY


def shown_reasons(missing: Mapping[str, str]) -> list[str]:
    """Why each dataset is missing. The benchmark's are many and alike, so one stands for them."""
    hidden = [name for name in missing if name in BENCHMARK_ONLY][1:]
    others = ["For the benchmark's other datasets, see data/sources/<dataset>.json."]
    return [text for name, text in missing.items() if name not in hidden] + others * bool(hidden)
