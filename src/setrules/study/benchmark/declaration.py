"""The benchmark: its settings, and what each figure and table shows."""

from setrules.study.benchmark.lineup import check_lineup
from setrules.study.benchmark.settings import Benchmark, chosen_datasets
from setrules.study.declaration import Caption, Study

TABLES = {
    "benchmark": "Size and coverage of every method, dataset, classifier and level.",
    "benchmark_tasks": "The rows behind each task, and Ha's rule before and after recalibration.",
    "benchmark_leaderboard": "The methods by mean set size over the datasets, with intervals.",
    "benchmark_pairs": "Holm-corrected and Bayesian tests of each method against the controls.",
    "benchmark_examples": "A few rows of each model, with the sets of Ha's rule.",
}
FIGURES = {
    "figures/benchmark/overview.png": Caption(
        "The top of the leaderboard, over all levels of coverage, with 95% intervals. Further "
        "left is better.",
        "A row for each leading method, with its mean set size against the control's.",
    ),
    "figures/benchmark/leaderboard.png": Caption(
        "Mean set size at each level, relative to that of the control: the geometric mean over "
        "datasets, with its 95% interval. Further left is better.",
        "A row for each method, with an interval for each level.",
    ),
    "figures/benchmark/ranks.png": Caption(
        "Critical-difference diagram of the same methods. Rank 1 has the smallest sets.",
        "The methods on an axis of mean rank, with bars joining those that are not told apart.",
    ),
    "figures/benchmark/hard_rows.png": Caption(
        "Coverage of the hard rows, as a mean over the datasets, from the method with the smallest "
        "sets down. The dashed line is the coverage that is asked for over all rows.",
        "A row for each method, with its coverage of hard rows at each level.",
    ),
    "figures/benchmark/recalibration.png": Caption(
        "What recalibration does to the sets of ha. Each mark is one model. Left of 0 the sets "
        "became smaller.",
        "A row of marks for each dataset, around a change of 0, at each level.",
    ),
}

STUDY = Study(
    "benchmark",
    settings={"benchmark": Benchmark},
    tables=TABLES,
    figures=FIGURES,
    exhibits=(),  # the step benchmark_tables writes its LaTeX, one float to a file
    uses_datasets=False,
    own_datasets=chosen_datasets,
    check=check_lineup,
)
