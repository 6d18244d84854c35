"""Fit the rules that learn, for one dataset and classifier."""

import logging
from pathlib import Path
from typing import Any

from setrules.base.posteriors import load_posteriors
from setrules.base.storage import read_arrays, write_arrays
from setrules.study.selection.learning import learn
from setrules.study.selection.names import PROTOCOLS


def main(
    *,
    posteriors: list[Path],
    neighbours: list[Path],
    learned: list[Path],
    rules: list[str],
    thresholds: int,
    pe_star: dict[str, Any],
) -> None:
    """The lists of files follow `PROTOCOLS`. `neighbours` is empty if no rule needs them."""
    logging.getLogger(__name__).info("Fitting %s", ", ".join(rules) or "no rule")
    arrays = learn(
        dict(zip(PROTOCOLS, map(load_posteriors, posteriors), strict=True)),
        dict(zip(PROTOCOLS, map(read_arrays, neighbours), strict=False)),
        rules,
        thresholds,
        space=pe_star["neighbours"],
        infeasible=pe_star["infeasible"],
    )
    for protocol, path in zip(PROTOCOLS, learned, strict=True):
        write_arrays(path, arrays[protocol])
