"""The cells of Le Capitaine's Table 2 that reproduce, computed from the data."""

import pytest

from setrules.base.tables import where
from setrules.curves.exact import Curve
from setrules.study.classifiers.protocols import protocol_posteriors
from setrules.study.classifiers.registry import model_module
from setrules.study.datasets.folds import outer_splits
from setrules.study.datasets.readers import load_embedded
from setrules.study.printed.tables import PRINTED_CLASSIFIER, table_2
from setrules.study.selection.as_published import lambda_sweep
from setrules.study.settings import Settings
from tests.scoring import RULES, labelled, score_rows

CELLS = [
    *(("nb", name) for name in ("vehicle", "segment", "vowel", "satimage", "letter")),
    *(("qb", name) for name in ("vowel", "letter")),
]


@pytest.mark.parametrize(("classifier", "name"), CELLS)
def test_cell_is_within_its_tolerances(classifier, name):
    dataset = load_embedded(name)
    posteriors = protocol_posteriors(
        model_module(classifier).build(**Settings().of_classifier(classifier)),
        dataset,
        {"paper": outer_splits(dataset, "paper", 10, 0)},
        inner_folds=3,
        fold_seed=0,
        model_seed=0,
    )["paper"]
    rows = posteriors.probabilities, posteriors.labels
    points = {"ha": 0.05, "horiuchi": 0.05, "cr": 0.2, "entropy": 0.4}
    points["lc"] = 0.05 if classifier == "qb" else 2.5
    ours = {rule: Curve(score_rows(RULES[rule], *rows)).nauc_grid for rule in points}
    points["pe"] = 1.0
    ours["pe"] = max(row["nauc_grid"] for row in lambda_sweep(labelled(*rows)))

    block = where(table_2(), classifier=PRINTED_CLASSIFIER[classifier], dataset=name)
    printed = block.set_index("rule")["nauc"]
    for rule, tolerance in points.items():
        assert 100 * ours[rule] == pytest.approx(100 * printed[rule], abs=tolerance), rule
