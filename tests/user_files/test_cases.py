from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from setrules.base.errors import InputError
from setrules.user_files.posteriors import read_posteriors

CASES = Path(__file__).parent / "cases"
CLEAN = [[0.7, 0.2, 0.1], [0.5, 0.4, 0.1], [0.45, 0.3, 0.25], [0.6, 0.25, 0.15], [0.9, 0.06, 0.04]]


@pytest.mark.parametrize("name", ["clean", "spreadsheet", "percent", "indexed", "one-based"])
def test_ordinary_files_equal_the_clean_one(name):
    read = read_posteriors(CASES / f"{name}.csv")
    assert read.classes == (("1", "2", "3") if name == "one-based" else ("owl", "cat", "ant"))
    assert read.probabilities.tolist() == CLEAN
    assert read.labels.tolist() == [0, 1, 2, 1, 0]
    assert read.ids is None
    assert any("percentages" in note for note in read.notes) == (name == "percent")
    assert bool(read.notes) == (name in ("percent", "spreadsheet"))


def test_rounded_rows_are_used_as_written():
    read = read_posteriors(CASES / "rounded.csv")
    third, skewed = [0.33] * 3, [0.67, 0.17, 0.17]
    assert read.probabilities.tolist() == [third, skewed, [1, 0, 0], [0.5, 0.5, 0]]
    assert "2 of 4 rows" in read.notes[0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("blank-cell", "row 4, column 'cat': the cell is empty"),
        ("unknown-label", "row 4, column 'label': the label 'dog'.*'owl', 'cat', 'ant'"),
        ("logits", "row 2, column 'owl'.*not probabilities.*--softmax"),
    ],
)
def test_faulty_files_are_refused_with_place_and_cause(name, message):
    with pytest.raises(InputError, match=f"{name}.csv, {message}"):
        read_posteriors(CASES / f"{name}.csv")


def test_logits_are_read_with_a_softmax():
    read = read_posteriors(CASES / "logits.csv", softmax=True)
    assert read.classes == ("owl", "cat", "ant")
    expected = softmax(np.float32([[2.1, -0.3, -1.2], [0.4, 0.2, -3.0]]).astype(float), axis=1)
    np.testing.assert_allclose(read.probabilities, expected, rtol=1e-14)
