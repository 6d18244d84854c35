"""The names that the study's tables share."""

from setrules.curves.exact import MEAN_SIZES
from setrules.study.datasets.folds import PROTOCOLS as PROTOCOLS

PAPER = "Le Capitaine 2014"

# The rules and classifiers of the first paper's Table 2. Its "LB" rows are what `nb` gives.
TABLE_2_RULES = ("cr", "ha", "horiuchi", "lc", "entropy", "pe", "pe_star")
TABLE_2_CLASSIFIERS = ("nb", "qb", "mlp", "svm")
FIXED_RULES = TABLE_2_RULES[:5]
PAPER_RULES = ("chow", "topk", *TABLE_2_RULES)

QUALITY_SIZE = 1.25  # where rules are compared set by set
COVERAGES = (0.9, 0.95, 0.99)
COVERAGE_COLUMNS = tuple(f"coverage_at_{size:g}" for size in MEAN_SIZES)
SIZE_COLUMNS = tuple(f"size_at_{100 * level:g}" for level in COVERAGES)

# Scopes of a rank test, besides one classifier.
ALL, DATASET_MEANS = "all", "dataset means"

# The tables that stack the cells' rows, with the columns that lead each.
_CELL, _PROTOCOL_CELL = ("dataset", "classifier"), ("protocol", "dataset", "classifier")
_READING = ("neighbours", "infeasible", "uses_true_label")
CELL_TABLES = {
    "nauc": (*_PROTOCOL_CELL, "rule", "accuracy", "nauc", "nauc_grid", "nauc_threshold"),
    "intervals": (*_PROTOCOL_CELL, "rule", "area", "value"),
    "operating_points": (*_PROTOCOL_CELL, "rule", *COVERAGE_COLUMNS, *SIZE_COLUMNS),
    "set_quality": (*_CELL, "rule"),
    "guarantees": (*_CELL, "rule", "guarantee", "level", "coverage", "mean_size"),
    "classifiers": _CELL,
    "error_reject": _CELL,
    "lambdas": (*_PROTOCOL_CELL, "fold", "lambda"),
    "lambda_sweep": (*_PROTOCOL_CELL, "lambda", "nauc", "nauc_grid"),
    "grid_steps": (*_CELL, "rule", "step", "nauc_on_grid", "nauc"),
    "threshold_areas": (*_CELL, "rule"),
    "formula_checks": _CELL,
    "pe_star_readings": (*_CELL, "infeasible", "nauc"),
    "pe_star_variants": (*_CELL, *_READING, "nauc", "nauc_grid"),
}

RANKING_TITLES = {
    "printed": "Printed table",
    "paper": "Paper's protocol",
    "heldout": "Held out",
    "extended": "Held out, all rules",
}

# As a paper would print them. A name that is not here is printed as it is.
DISPLAY_NAMES = {
    **{name: name.upper() for name in ("lb", "nb", "qb", "mlp", "svm", "usps", "mnist", "dna")},
    **{name: name.upper() for name in ("cr", "lc", "pe", "lac", "aps", "raps", "saps")},
    **{name: name.title() for name in ("chow", "ha", "horiuchi", "entropy", "local", "vehicle")},
    **{name: name.title() for name in ("segment", "vowel", "letter", "shuttle", "satimage")},
    "pe_star": "PE*",
    "topk": "Top-k",
    "aps_random": "Randomised APS",
    "f_beta": "F-measure",
    "knn": "k-NN vote",
    "nauc": "nAUC",
    "nauc_grid": "nAUC on the grid",
}


def rank_figure(source: str, scope: str) -> str:
    return f"figures/ranks/{source}/{'dataset_means' if scope == DATASET_MEANS else scope}.png"
