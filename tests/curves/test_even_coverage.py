import numpy as np
import pytest
from scipy.stats import binom

from setrules.curves.metrics import Sets, even_coverage


def test_measures_worked_by_hand():
    sizes = np.array([1, 1, 1, 0, 2, 3, 3, 4, 10, 11])
    covered = np.array([1, 1, 0, 0, 1, 1, 0, 1, 1, 1], dtype=bool)
    labels = np.array([0, 0, 0, 0, 0, 0, 0, 0, 2, 2])
    top = np.array([0.9, 0.9, 0.9, 0.1, 0.5, 0.5, 0.5, 0.6, 0.6, 0.6])
    by_chance = [binom(n, 0.8).expect(lambda k, n=n: abs(k / n - 0.8)) for n in (8, 2)]
    assert even_coverage(Sets(sizes, covered, labels), top, 0.8) == pytest.approx(
        {
            "single_error": 1 / 3,
            "hard_coverage": (0 + 2 / 3) / 2,  # three rows share the second place
            "macro_coverage": (5 / 8 + 1) / 2,
            "coverage_gap": (0.175 + 0.2) / 2,
            "perfect_coverage_gap": np.mean(by_chance),
            "size_stratified_violation": 0.3,
        }
    )


@pytest.mark.filterwarnings("error")
def test_a_measure_that_lacks_its_input_is_undefined():
    measured = even_coverage(Sets(np.array([2, 2]), np.array([True, False]), np.array([0, 1])))
    assert measured.pop("macro_coverage") == 0.5
    assert np.isnan(list(measured.values())).all()
