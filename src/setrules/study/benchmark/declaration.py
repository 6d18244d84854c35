"""The benchmark: its settings, and what each figure and table shows."""

from setrules.study.benchmark.names import RANK_FIGURES
from setrules.study.benchmark.settings import Benchmark, chosen_datasets
from setrules.study.declaration import Caption, Study

TABLES = {
    "benchmark": "Size and coverage of every method, dataset, classifier and level.",
    "benchmark_tasks": "The rows behind each task, and Ha's rule before and after recalibration.",
    "benchmark_leaderboard": "The methods by mean set size over the datasets, with intervals.",
    "benchmark_pairs": "Holm-corrected and Bayesian tests of each method against two controls.",
}
FIGURES = {
    "figures/benchmark/leaderboard.png": Caption(
        "Mean set size at a guaranteed coverage, relative to that of ha: the geometric mean over "
        "datasets, with its 95% interval. Further left is better. Rules below the black line can "
        "answer with an empty set.",
        "A row per rule with two intervals, before and after recalibration, at three levels.",
    ),
    **{
        path: Caption(
            f"Critical-difference diagram at {scope}: the recalibrated methods that give no empty "
            "set, and plain ha, ranked among themselves. Rank 1 has the smallest sets.",
            "The methods on an axis of mean rank, with bars joining those that are not told apart.",
        )
        for scope, path in RANK_FIGURES.items()
    },
    "figures/benchmark/hard_rows.png": Caption(
        "Size against coverage of the hard rows, as means over the datasets. Up and left is "
        "better. A filled mark is the rule after recalibration, and an open one before. "
        "The dashed line is the coverage that is guaranteed over all rows.",
        "Three scatter plots of hard-row coverage against relative set size, one for each level.",
    ),
    "figures/benchmark/recalibration.png": Caption(
        "What recalibration does to the sets of ha. Each dot is one model. Blue sets became "
        "smaller, orange ones larger, and grey ones kept their size.",
        "A row of dots per dataset around a ratio of 1, at three levels.",
    ),
}

STUDY = Study(
    "benchmark",
    settings={"benchmark": Benchmark},
    tables=TABLES,
    figures=FIGURES,
    exhibits=(
        "leaderboard",
        "benchmark_tests",
        "even_coverage",
        "recalibration",
        "recalibration_losses",
    ),
    uses_datasets=False,
    own_datasets=chosen_datasets,
)
