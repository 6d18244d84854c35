import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from setrules.base.errors import InputError
from setrules.base.probabilities import sums_to_one
from setrules.study.datasets.custom import read_custom_dataset
from setrules.user_files.posteriors import read_posteriors
from setrules.user_files.scores import read_scores

CLASSES = ["owl", "Möwe", "sea bass", "a,b", 'say "x"', "x;y", "猫", "7", "10", "=1+1", "$a$", "NA"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "table.csv"


@settings(max_examples=150)
@given(
    classes=st.lists(st.sampled_from(CLASSES), min_size=2, max_size=6, unique=True),
    rows=st.integers(1, 12),
    seed=st.integers(0, 2**32),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    prefix=st.sampled_from(["", "p_", "prob "]),
    dress=st.sets(st.sampled_from(["title", "gaps", "index", "id", "shout", "gzip"])),
)
def test_posteriors_come_back_exactly_however_they_are_saved(
    path, classes, rows, seed, separator, decimal, line_end, quoting, encoding, prefix, dress
):
    random = np.random.default_rng(seed)
    values = random.dirichlet(np.full(len(classes), 0.3), rows)
    labels = random.integers(len(classes), size=rows)
    ids = [f"{row:03d}" for row in range(rows)]
    columns = [
        [prefix + name, *(repr(value).replace(".", decimal) for value in column)]
        for name, column in zip(classes, values.T.tolist(), strict=True)
    ]
    spell = (lambda name: f" {name.upper()}") if "shout" in dress else str
    extras = [["Label", *(spell(classes[label]) for label in labels)]]
    for extra in extras + [["id", *ids]] * ("id" in dress):
        columns.insert(random.integers(len(columns) + 1), extra)
    if "index" in dress:
        columns.insert(0, ["", *range(rows)])
    records = list(zip(*columns, strict=True))
    if "gaps" in dress:
        records.insert(random.integers(1, len(records) + 1), [""] * len(columns))
    if "title" in dress:
        records[:0] = [["Run 3, März"], []]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(
        records
    )
    data = text.getvalue().encode(encoding)
    path.write_bytes(gzip.compress(data) if "gzip" in dress else data)

    read = read_posteriors(path)
    assert read.classes == tuple(classes)
    assert np.array_equal(read.probabilities, values)
    assert np.array_equal(read.labels, labels)
    assert read.ids == (ids if "id" in dress else None)
    reversed_ = read_posteriors(path, rule_classes=classes[::-1])
    assert np.array_equal(reversed_.probabilities, values[:, ::-1])


GOOD = b"name,a,b,label\nw,0.7,0.3,a\nx,0.5,0.5,b\ny,0.1,0.9,a\nz,1,0,b\n"
PIECES = [b"", b",", b";", b'"', b"\n", b"\r", b" ", b"%", b"\x00", b"\xe9", b"inf", b"1e999", b"-"]


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(GOOD)), st.integers(0, 9), st.sampled_from(PIECES))))
def test_a_damaged_file_gives_a_sound_result_or_a_message(path, edits):
    data = GOOD
    for start, length, piece in edits:
        data = data[:start] + piece + data[start + length :]
    path.write_bytes(data)
    checks = (
        lambda: np.isfinite(read_scores(path, score="a").scores.to_numpy()).all(),
        lambda: sums_to_one(read_posteriors(path).probabilities).all(),
        lambda: np.allclose(read_posteriors(path, softmax=True).probabilities.sum(axis=1), 1),
        lambda: np.isfinite(read_scores(path).scores.to_numpy()).all(),
        lambda: not np.isinf(read_custom_dataset(path)[0].features).any(),
    )
    for is_sound in checks:
        try:
            assert is_sound()
        except InputError as error:
            assert str(error).startswith(str(path))
