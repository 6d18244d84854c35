"""The critical-difference diagram beside that of scikit-posthocs, drawn and saved as PNG."""

from io import BytesIO

import numpy as np
import pandas as pd
import scikit_posthocs
from matplotlib.figure import Figure

from benchmarks.measure import timed
from setrules.compare.ranks.friedman import friedman
from setrules.plots.ranks import critical_difference_figure

METHODS, DATASETS, DPI = 15, 45, 200


def run() -> list[dict]:
    rng = np.random.default_rng(0)
    values = rng.normal(np.linspace(2, 0, METHODS), size=(DATASETS, METHODS))
    scores = pd.DataFrame(values).add_prefix("method ")
    test = friedman(scores)
    p_values = scikit_posthocs.posthoc_nemenyi_friedman(scores)

    def ours() -> None:
        critical_difference_figure(test.ranks, test.cd_nemenyi, "").savefig(BytesIO(), dpi=DPI)

    def peer() -> None:
        figure = Figure(figsize=(6.8, 2.7), layout="constrained")
        scikit_posthocs.critical_difference_diagram(test.ranks, p_values, ax=figure.subplots())
        figure.savefig(BytesIO(), dpi=DPI)

    ours_seconds, peer_seconds = timed(ours, 5)[1], timed(peer, 5)[1]
    return [
        {
            "case": f"critical-difference diagram, {METHODS} methods",
            "peer": "scikit-posthocs",
            "ours_seconds": ours_seconds,
            "peer_seconds": peer_seconds,
            "ratio": peer_seconds / ours_seconds,
        }
    ]
