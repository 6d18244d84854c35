import gzip
import hashlib

import numpy as np
import pytest

from setrules.base.errors import InputError
from setrules.study.datasets.catalogue import CATALOGUE, Entry
from setrules.study.datasets.dataset import save_dataset
from setrules.study.datasets.readers import load_embedded, read_raw

# Training rows, test rows, classes and features (Le Capitaine 2014, Table 1), and the hash of the
# arrays that `read_raw` makes from the published files.
PUBLISHED = {
    "vehicle": ((846, 0, 4, 18), "06ba0de807f2cca4"),
    "segment": ((2310, 0, 7, 19), "03451cd134f07aa6"),
    "vowel": ((528, 462, 11, 10), "7243824f8fc32072"),
    "letter": ((15000, 5000, 26, 16), "c5e8dda355eacf7a"),
    "shuttle": ((43500, 14500, 7, 9), "c7d0f90f28006687"),
    "satimage": ((4435, 2000, 6, 36), "5af24a06c228c79c"),
    "dna": ((2000, 1186, 3, 180), "1661fcd735c499e6"),
}


def read(folder, reader, files, test_files=None, **options):
    test_files = test_files or {}
    for name, content in (files | test_files).items():
        (folder / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return read_raw(Entry("toy", [], "", reader, files, test_files, options), folder)


@pytest.mark.parametrize("name", PUBLISHED)
def test_an_embedded_copy_equals_the_published_files(name):
    dataset = load_embedded(name)
    counts = (~dataset.is_test).sum(), dataset.is_test.sum(), len(dataset.classes)
    arrays = dataset.features, dataset.labels, dataset.is_test, dataset.groups
    content = repr(dataset.classes).encode() + b"".join(array.tobytes() for array in arrays)
    digest = hashlib.sha256(content).hexdigest()[:16]
    assert ((*counts, dataset.features.shape[1]), digest) == PUBLISHED[name]


def test_the_raw_files_and_the_embedded_copy_give_the_same_bytes_in_any_row_order(tmp_path):
    entry, embedded = CATALOGUE["segment"], load_embedded("segment")
    table = np.column_stack([embedded.features, embedded.labels + 1])
    np.savetxt(tmp_path / "segment.dat", np.random.default_rng(0).permutation(table))
    save_dataset(tmp_path / "raw.npz", read_raw(entry, tmp_path))
    save_dataset(tmp_path / "embedded.npz", embedded)
    assert (tmp_path / "raw.npz").read_bytes() == (tmp_path / "embedded.npz").read_bytes()


@pytest.mark.parametrize("name", ["usps", "mnist"])
def test_the_image_sets_are_not_embedded(name):
    with pytest.raises(InputError, match="no copy"):
        load_embedded(name)


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'vowel'"):
        load_embedded("vowels")


def test_repeated_rows_and_speakers_form_groups():
    segment, vowel = load_embedded("segment"), load_embedded("vowel")
    assert len(segment.groups) - len(set(segment.groups)) == 224
    assert set(vowel.groups[~vowel.is_test]) == set(range(8))
    assert set(vowel.groups[vowel.is_test]) == set(range(8, 15))


def test_numeric_labels_get_plain_names_and_sort_as_numbers(tmp_path):
    train, test = {"a.gz": b"10.0000 -1 0.5 \n2.0000 1 0 \n\n"}, {"b.gz": b"2 3 4\n"}
    dataset = read(tmp_path, "table", train, test, label=0)
    assert dataset.classes == ("2", "10")
    assert dataset.labels.tolist() == [1, 0, 0]
    assert dataset.features.tolist() == [[-1, 0.5], [1, 0], [3, 4]]


@pytest.mark.parametrize("column", [0, -1, 5])
def test_svmlight_refuses_a_column_outside_its_width(tmp_path, column):
    with pytest.raises(InputError, match=f"Cannot read a in .*column {column}.*1 to 4"):
        read(tmp_path, "svmlight", {"a": b"3 %d:1\n" % column}, {"b": b"1 2:1\n"}, width=4)


def test_svmlight_counts_columns_from_zero_on_request(tmp_path):
    files = {"a": b"3 0:1 2:0.5\n\n"}, {"b": b"1 1:1\n"}
    dataset = read(tmp_path, "svmlight", *files, width=3, first_column=0)
    assert dataset.features.tolist() == [[1, 0, 0.5], [0, 1, 0]]


def test_svmlight_counts_columns_from_one_and_keeps_its_width(tmp_path):
    dataset = read(tmp_path, "svmlight", {"a": b"3 1:1 3:0.5 \n"}, {"b": b"1 2:1\n"}, width=4)
    assert dataset.features.tolist() == [[1, 0, 0.5, 0], [0, 1, 0, 0]]
    assert dataset.labels.tolist() == [1, 0]


def test_idx_files_give_one_row_for_each_image(tmp_path):
    def pair(prefix, pixels, labels):
        return {
            f"{prefix}-images.gz": np.array([2051, len(labels), 1, 2], ">i4").tobytes() + pixels,
            f"{prefix}-labels.gz": np.array([2049, len(labels)], ">i4").tobytes() + labels,
        }

    dataset = read(tmp_path, "idx", pair("a", b"\0\1\2\3", b"\7\0"), pair("b", b"\xff\4", b"\7"))
    assert dataset.features.tolist() == [[0, 1], [2, 3], [255, 4]]
    assert (dataset.classes, dataset.labels.tolist()) == (("0", "7"), [1, 0, 1])
    assert dataset.is_test.tolist() == [False, False, True]
