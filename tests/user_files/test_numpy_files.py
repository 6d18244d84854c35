import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.datasets.dataset import load_dataset
from setrules.study.datasets.steps import prepare_posteriors
from setrules.user_files import sizes
from setrules.user_files.posteriors import read_posteriors

P = np.random.default_rng(0).dirichlet([1, 1, 1], 6)
Y = np.array([2, 0, 1, 2, 2, 0])
NAMES = np.array(["owl", "cat", "ant"])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def lines(values, header=""):
    return header + "".join(f"{value}\n" for value in values)


@pytest.mark.parametrize(
    "array", [P, P.astype("f4"), P.astype(">f4"), P.astype("f2"), np.asfortranarray(P)]
)
def test_an_array_is_read_exactly_and_not_widened(write, array):
    read = read_posteriors(write(npy(array)), labels=write(npy(Y), "y.npy"))
    assert (read.classes, read.labels.tolist()) == (("0", "1", "2"), Y.tolist())
    assert np.array_equal(read.probabilities, array)
    assert read.probabilities.itemsize == max(array.itemsize, 4)


LABELS = {
    "numbers": npy(Y),
    "floats in a column": npy(Y[:, None].astype("f4")),
    "names": npy(NAMES[Y]),
    "bytes": npy(NAMES[Y].astype("S")),
    "npz": npz(y=Y),
    "one-hot": npy(np.eye(3)[Y]),
    "one-hot by pandas": pd.get_dummies(pd.DataFrame({"label": NAMES[Y]})).to_csv(),
    "Series": pd.Series(NAMES[Y], name="species").to_csv(),
    "JSON": pd.Series(NAMES[Y]).to_json(orient="records"),
    "JSON lines": pd.DataFrame({"text": "t", "label": Y}).to_json(orient="records", lines=True),
    "list of numbers": lines(Y),
    "numpy.savetxt": lines(f"{y:.18e}" for y in Y),
    "list of names": lines(NAMES[Y]) + "\n\n",
    "list with an empty line": lines([*Y[:2], " ", *Y[2:]], "label\n"),
    "list with a usual header": lines(Y, "label\n"),
    "list with another header": lines(NAMES[Y], "species\n"),
    "table": pd.DataFrame({"id": range(6), "target": Y}).to_csv(),
    "Parquet": pd.DataFrame({"species": NAMES[Y]}).to_parquet(),
}


@pytest.mark.parametrize("form", LABELS)
@pytest.mark.parametrize("content", [npy(P), pd.DataFrame(P, columns=NAMES).to_csv()], ids=len)
def test_labels_may_have_a_file_of_their_own(write, content, form):
    read = read_posteriors(write(content), labels=write(LABELS[form], "y"), classes=NAMES.tolist())
    assert (read.classes, read.labels.tolist()) == (tuple(NAMES), Y.tolist())
    assert np.array_equal(read.probabilities, P)


def test_an_archive_may_hold_labels_names_and_ids(write):
    content = npz(logits=np.log(P), probs=P, labels=Y, classes=NAMES, id=np.arange(6), seed=3)
    read = read_posteriors(write(content))
    assert (read.classes, read.labels.tolist()) == (tuple(NAMES), Y.tolist())
    assert np.array_equal(read.probabilities, P)
    assert read.ids == list("012345")
    assert "read 'probs' (6, 3), and not 'logits' (6, 3), 'seed' ()" in read.notes[0]


def test_logits_in_float32_are_widened_before_the_softmax(write):
    logits = np.log(P).astype("f4")
    read = read_posteriors(write(npz(a=logits, b=Y)), label="b", softmax=True)
    assert np.array_equal(read.probabilities, softmax(logits.astype(float), axis=1))


def test_a_vector_is_the_second_class_s_probability(write):
    read = read_posteriors(write(npz(proba=[0.25, 1], y=[False, True])))
    assert (read.classes, read.probabilities.tolist()) == (
        ("False", "True"),
        [[0.75, 0.25], [0, 1]],
    )


def test_a_vector_in_float32_gives_the_probabilities_of_its_text(write):
    frame = pd.DataFrame({"proba": np.float32([0.8, 0.1]), "y": [1, 0]})
    stored, text = (read_posteriors(write(c)) for c in (npz(**frame), frame.to_csv(index=False)))
    assert np.array_equal(stored.probabilities, text.probabilities)


@pytest.mark.parametrize(
    ("classes", "rule_classes", "order"),
    [
        (None, ["ant", "owl", "cat"], [0, 1, 2]),
        (["owl", "cat", "ant"], ["ant", "owl", "cat"], [2, 0, 1]),
        (["owl", "cat", "ant"], ["0", "1", "2"], [0, 1, 2]),
    ],
)
def test_a_saved_rule_takes_an_array_in_its_own_order_or_by_name(
    write, classes, rule_classes, order
):
    read = read_posteriors(write(npy(P)), classes=classes, rule_classes=rule_classes)
    assert read.classes == tuple(rule_classes)
    assert np.array_equal(read.probabilities, P[:, order])


REFUSED = {
    "table.csv: it has no labels.*--labels": (npy(P), None, {}),
    "y: there are 5 labels, and .*table.csv has 6 rows": (npy(P), npy(Y[:5]), {}),
    "y: there are 7 labels.*header": (npy(P), lines(Y, "0\n"), {}),
    "y, row 3, .*the label is empty": (npy(P), lines([2, 0, "", 2, 2, 0]), {}),
    "y, row 0, column '0': the label '3'": (npy(P), npy(Y + 1), {}),
    "y: .*is not one-hot": (npy(P), npy(P), {}),
    "y: it holds Python objects": (npy(P), npy(NAMES[Y].astype(object)), {}),
    "array 'y': it holds Python objects": (npz(p=P, y=Y.astype(object)), None, {}),
    "labels are names.*--classes": (npy(P), npy(NAMES[Y]), {}),
    "2 classes, and the array's width is 3": (npy(P), npy(Y), {"classes": ["a", "b"]}),
    "names that differ": (npy(P), npy(Y), {"classes": ["a", "b", "a"]}),
    "the rule's are 'a', 'b'": (npy(P), None, {"classes": [*"abc"], "rule_classes": [*"ab"]}),
    "row 0, column '0'.*--softmax": (npy(np.log(P)), npy(Y), {}),
    r"three axes, \(1, 6, 3\).*reshape\(-1, 3\)": (npy(P[None]), npy(Y), {}),
    "its type is complex128": (npy(P + 0j), npy(Y), {}),
    "NumPy file is damaged.*EOF": (npy(P)[:-9], npy(Y), {}),
    "NumPy file is damaged.*zip": (npz(p=P)[:-30], npy(Y), {}),
    "not clear which array.*'train', 'test'": (npz(train=P, test=P), npy(Y), {}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_faults_are_named_with_their_file(write, message):
    content, labels, options = REFUSED[message]
    with pytest.raises(InputError, match=message):
        read_posteriors(write(content), labels=labels and write(labels, "y"), **options)


def test_an_archive_that_unpacks_past_the_limit_is_refused(write, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_BYTES", 1_000_000)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_posteriors(write(npz(p=np.zeros((100_000, 3)))))


def test_the_pipeline_reads_arrays_and_its_notes_name_no_folder(write):
    path, labels = write(npz(p=P.astype("f4"), site=Y % 2), "p.npz"), write(npy(Y), "y.npy")
    prepared, description = path.with_name("prepared.npz"), path.with_name("prepared.json")
    settings = {"path": str(path), "labels": str(labels), "group": "site", "classes": [*"abc"]}
    prepare_posteriors.main(dataset="mine", prepared=prepared, description=description, **settings)
    dataset, notes = load_dataset(prepared), read_json(description)["notes"]
    assert (dataset.classes, dataset.labels.tolist()) == (("a", "b", "c"), Y.tolist())
    assert np.array_equal(dataset.features, P.astype("f4"))
    assert dataset.groups.tolist() == (Y % 2).tolist()
    assert notes == ["y.npy: the labels 0, 1 ... were read as 'a', 'b', 'c'."]
