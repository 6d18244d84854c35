"""What other tools write gives a clean file's result, or a refusal whose advice leads to it."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules import fit_rule
from setrules.base.errors import InputError
from setrules.study.datasets.custom import read_custom_posteriors
from setrules.user_files import sizes
from setrules.user_files.posteriors import read_posteriors

CASES = Path(__file__).parent / "cases" / "reported"
NAMES = ["ash", "elm", "oak"]
P = np.loadtxt(CASES / "savetxt-commas.csv", delimiter=",")
Y = np.loadtxt(CASES / "savetxt-labels.txt", dtype=int)
TRUTH = np.array(NAMES)[Y].tolist()
RANKED = [sorted(zip(NAMES, row, strict=True), key=lambda x: -x[1]) for row in P.tolist()]
BY_CLASS = [dict(row) for row in RANKED]
HUGGING_FACE = [[{"label": name, "score": score} for name, score in row] for row in RANKED]
ZERO_SHOT = [
    {"sequence": "a tree", "labels": list(row), "scores": list(row.values())} for row in BY_CLASS
]


def cut_and_size(path, **options):
    read = read_posteriors(path, **options)
    rule = fit_rule(read.probabilities, read.labels, rule="lac", coverage=0.9, break_ties=False)
    size = rule.predict_set(read.probabilities).sum(axis=1).mean()
    return pytest.approx(rule.threshold, abs=1e-6), pytest.approx(size, abs=0.005)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def savetxt(array, **options):
    file = io.StringIO()
    np.savetxt(file, array, **options)
    return file.getvalue()


@pytest.fixture
def labels(write):
    return write("\n".join(TRUTH), "labels.txt")


@pytest.mark.parametrize(
    ("name", "options", "result"),
    [
        ("savetxt-commas.csv", {"labels": CASES / "savetxt-labels.txt"}, (0.22965, 1.31)),
        ("savetxt-spaces.txt", {"labels": CASES / "savetxt-one-hot.txt"}, (0.22965, 1.31)),
        ("vector-in-a-cell.csv", {}, (0.22965, 1.31)),
        ("list-column.parquet", {}, (0.22965, 1.31)),
        ("numbered-columns-text-labels.csv", {"classes": NAMES}, (0.22965, 1.31)),
        ("orange-type-rows.csv", {"label": "species"}, (0.22965, 1.31)),
        ("ground-truth.npz", {}, (0.22965, 1.31)),
        ("rows-sum-below-one.csv", {"rescale": True}, (0.121661, 1.85)),
        ("vote-counts.csv", {"rescale": True}, (0.25, 1.31)),
        ("class-without-column.csv", {}, (0.19399, 1.39)),
    ],
)
def test_each_case_gives_its_cut_and_size(name, options, result):
    assert cut_and_size(CASES / name, **options) == result


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("rows-sum-below-one.csv", {}, "the columns 'ash'.*--rescale"),
        ("vote-counts.csv", {}, "votes or counts, --rescale"),
        ("numbered-columns-text-labels.csv", {}, "'prob_0'.*order of the columns, with --classes"),
        ("three-axes.npz", {}, r"three axes, \(10, 15, 3\).*reshape\(-1, 3\)"),
        ("ignored-rows.npz", {}, "-100 marks a row to ignore.*labels != -100"),
        (
            "one-odd-label.csv",
            {"label": "outcome", "classes": ["prob1", "prob2"]},
            "row 42, column 'outcome': the label '0.5'",
        ),
    ],
)
def test_each_refusal_names_the_true_cause(name, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        read_posteriors(CASES / name, **options)
    assert "--softmax" not in str(refusal.value)
    assert "--unknown-label" not in str(refusal.value)


BY_POSITION = {
    "savetxt": savetxt(P),
    "aligned columns": savetxt(P, fmt="%28.18e", newline=" \r\n"),
    "tabs": savetxt(P, delimiter="\t"),
    "a remark and a footer": savetxt(P, header="run 3, fold 2", footer="the end"),
    "commas and a footer": savetxt(P, delimiter=",", footer="the end"),
    "a title": "Run 3\n\n" + savetxt(P, delimiter=","),
    "a remark with a comma": savetxt(P, delimiter=",", header="run 3, fold 2"),
    "empty rows": "\n" + savetxt(P, newline="\n\n"),
    "semicolons and decimal commas": savetxt(P, delimiter=";").replace(".", ","),
    "JSON": json.dumps(P.tolist()),
    "JSON lines": lines(P.tolist()),
    "a list in JSON lines": lines({"probs": row, "embedding": [1, 2]} for row in P.tolist()),
    "NumPy's print": pd.DataFrame({"p": list(P)}).to_csv(),
    "a list of NumPy's numbers": pd.DataFrame({"p": list(map(list, P))}).to_csv(index=False),
    "beside logits": pd.DataFrame({"logits": list(np.log(P)), "probs": list(P)}).to_parquet(),
    "numbered from 1": pd.DataFrame(P, columns=["V1", "V2", "V3"]).to_csv(),
    "pandas' numbers": pd.DataFrame(P).to_csv(index=False),
}
BY_NAME = {
    "savetxt with a header": savetxt(P, header="ash elm oak"),
    "flat": json.dumps([dict(sorted(BY_CLASS[0].items())), *BY_CLASS[1:]]),
    "nested": lines({"text": "a tree", "top": row} for row in BY_CLASS),
    "Hugging Face": json.dumps(HUGGING_FACE, indent=1),
    "Hugging Face, called on each text": json.dumps([[row] for row in HUGGING_FACE]),
    "pandas' split": pd.DataFrame(P, columns=NAMES).to_json(orient="split"),
    "Hugging Face in lines": lines(HUGGING_FACE),
    "Hugging Face in capitals": lines(HUGGING_FACE).replace("ash", "ASH"),
    "Hugging Face in two spellings": lines(HUGGING_FACE).replace("ash", "Ash ", 20),
    "Hugging Face in CSV": pd.DataFrame({"output": HUGGING_FACE}).to_csv(index=False),
    "Hugging Face in Parquet": pd.DataFrame({"output": HUGGING_FACE}).to_parquet(),
    "zero-shot": json.dumps(ZERO_SHOT),
    "zero-shot in CSV": pd.DataFrame(ZERO_SHOT).to_csv(),
    "zero-shot in Parquet": pd.DataFrame(ZERO_SHOT).to_parquet(),
}


@pytest.mark.parametrize("form", [*BY_POSITION, *BY_NAME])
def test_every_form_gives_the_same_table_at_fitting_and_later(write, labels, form):
    path = write((BY_POSITION | BY_NAME)[form])
    classes = NAMES if form in BY_POSITION else None
    read = read_posteriors(path, labels=labels, classes=classes)
    assert [name.lower() for name in read.classes] == NAMES
    assert np.array_equal(read.probabilities, P)
    assert np.array_equal(read.labels, Y)
    later = read_posteriors(path, classes=classes, rule_classes=NAMES[::-1])
    assert np.array_equal(later.probabilities, P[:, ::-1])


@pytest.mark.parametrize(
    "row",
    [
        BY_CLASS[0],
        HUGGING_FACE[0],
        [HUGGING_FACE[0]],
        ZERO_SHOT[0],
        {"columns": NAMES, "index": [0], "data": P[:1].tolist()},
        {"probs": P[0].tolist(), "logits": np.log(P[0]).tolist()},
    ],
)
def test_a_json_file_may_hold_one_row(write, row):
    read = read_posteriors(write(json.dumps(row)), rule_classes=NAMES)
    assert np.array_equal(read.probabilities, P[:1])


@pytest.mark.parametrize("first", ["1,0", "1.0,0.0", "0.00,1.00", "0.5,0.5"])
def test_a_first_row_of_whole_probabilities_is_no_header(write, first):
    assert len(read_posteriors(write(f"{first}\n.2,.8\n"), rule_classes=["a", "b"]).values) == 2


def test_a_first_row_that_may_be_a_header_or_probabilities_is_refused(write):
    options = {"rule_classes": ["0", "1"]}
    assert len(read_posteriors(write("0,1\n0.2,0.8\n0.0,1.0\n"), **options).values) == 2
    with pytest.raises(InputError, match="may be the header or probabilities"):
        read_posteriors(write("0.0,1.0\n0.2,0.8\n1.0,0.0\n"), **options)
    assert len(read_posteriors(write("p_0,p_1\n0,1\n0.2,0.8\n"), **options).values) == 2


def test_pandas_split_may_have_as_many_rows_as_columns(write):
    path = write(pd.DataFrame(P[:3], columns=NAMES).to_json(orient="split"))
    np.testing.assert_allclose(read_posteriors(path, rule_classes=NAMES).values, P[:3])


def test_a_cell_may_hold_a_one_hot_label(write):
    content = {"probs": P.tolist(), "labels": np.eye(3, dtype=int)[Y].tolist()}
    assert cut_and_size(write(json.dumps(content))) == (0.22965, 1.31)
    content["labels"][4] = [1, 1, 0]
    with pytest.raises(InputError, match="a single 1 among zeros"):
        read_posteriors(write(json.dumps(content)))


def test_labels_may_be_a_column_of_an_array(write):
    path = write(savetxt(np.column_stack([Y, P])))
    with pytest.raises(InputError, match="its number from 0 with --label"):
        read_posteriors(path)
    assert cut_and_size(path, label="0") == (0.22965, 1.31)


def test_a_packed_column_is_not_passed_through_and_may_name_a_class_like_a_column(write):
    read = read_posteriors(write(lines([{"id": 7, "label": "id", "p": {"id": 0.8, "en": 0.2}}])))
    assert (read.classes, read.ids) == (("en", "id"), ["7"])
    assert read.others.column_names == ["id", "label"]


def test_numbered_labels_find_hugging_face_s_default_names(write):
    text = lines(HUGGING_FACE)
    for number, name in enumerate(NAMES):
        text = text.replace(name, f"LABEL_{number}")
    assert cut_and_size(write(text), labels=CASES / "savetxt-labels.txt") == (0.22965, 1.31)


def test_the_likeliest_of_two_classes_tells_both(write):
    path = write(json.dumps([{"label": "POS", "score": 0.75}, {"label": "NEG", "score": 0.625}]))
    read = read_posteriors(path, labels=write("NEG\nNEG\n", "y"))
    assert read.probabilities.tolist() == [[0.25, 0.75], [0.625, 0.375]]


TOP_TWO = {
    "records": lines(row[:2] for row in HUGGING_FACE),
    "absent keys": lines(dict(row[:2]) for row in RANKED),
    "blank cells": pd.DataFrame(dict(row[:2]) for row in RANKED).to_csv(index=False),
}


@pytest.mark.parametrize("form", TOP_TWO)
def test_classes_that_a_row_does_not_list_are_zero_once_rescaled(write, labels, form):
    path = write(TOP_TWO[form])
    with pytest.raises(InputError, match=r"only their likeliest classes, --rescale"):
        read_posteriors(path, labels=labels)
    expected = np.where(P.min(axis=1, keepdims=True) < P, P, 0)
    expected /= expected.sum(axis=1, keepdims=True)
    read = read_posteriors(path, labels=labels, rescale=True, classes=NAMES)
    np.testing.assert_allclose(read.probabilities, expected)
    if form != "blank cells":
        first = write(TOP_TWO[form].splitlines()[0])
        alone = read_posteriors(first, rule_classes=NAMES, rescale=True)
        assert np.array_equal(alone.probabilities, read.probabilities[:1])


def test_a_misnamed_column_is_no_unlisted_class(write):
    with pytest.raises(InputError, match="no column holds the class 'oak'"):
        read_posteriors(write("ash,elm,oaks\n.2,.3,.4\n"), rule_classes=NAMES, rescale=True)


def test_the_top_log_probabilities_take_a_softmax(write):
    path = write(lines([{"top_logprobs": {"elm": -1, "oak": -1}}]))
    assert read_posteriors(path, rule_classes=NAMES, softmax=True).probabilities.tolist() == [
        [0, 0.5, 0.5]
    ]


def test_other_logits_must_list_every_class(write):
    with pytest.raises(InputError, match="column 'ash': the cell is empty"):
        read_posteriors(
            write(lines([{"z": {"elm": 2, "oak": -1}}])), rule_classes=NAMES, softmax=True
        )


def test_one_faulty_row_gets_no_advice_to_rescale(write):
    frame = pd.DataFrame(P, columns=NAMES).assign(label=TRUTH)
    for fault in (np.nan, 0.9, -0.2):
        frame.loc[7, "elm"] = fault
        with pytest.raises(InputError, match="row 9") as refusal:
            read_posteriors(write(frame.to_csv(index=False)))
        assert "--" not in str(refusal.value).split("table.csv")[1]


@pytest.mark.parametrize(
    ("label", "rows"), [("yew", 20), ("oaks", 1), ("oka", 1), ("NA", 1), ("7", 1), ("red oak", 1)]
)
def test_a_common_misspelt_or_missing_label_is_no_rare_class(write, label, rows):
    frame = pd.DataFrame(P, columns=NAMES).assign(label=[label] * rows + TRUTH[rows:])
    with pytest.raises(InputError, match=f"the label '{label}' has no column"):
        read_posteriors(write(frame.to_csv(index=False)))


def test_a_rare_zero_beside_columns_that_count_from_one_is_no_rare_class(write):
    path = write("prob1,prob2,y\n" + "0.1,0.9,1\n" * 25 + "0.6,0.4,0\n")
    with pytest.raises(InputError, match=r"the label '0'.*count from 0.*--classes"):
        read_posteriors(path)
    assert read_posteriors(path, classes=["prob1", "prob2"]).labels.tolist() == [1] * 25 + [0]


def test_a_rule_s_empty_class_needs_no_column_later():
    path = CASES / "class-without-column.csv"
    options = {"rule_classes": ["oak", "elm", "ash", "yew"], "label": "label"}
    with pytest.raises(InputError, match="no column holds the class 'yew'"):
        read_posteriors(path, **options)
    read = read_posteriors(path, empty_classes=1, **options)
    assert np.array_equal(read.probabilities, np.column_stack([P[:, ::-1], np.zeros(150)]))
    assert [read.classes[label] for label in read.labels] == pd.read_csv(path).label.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('y,p\n0,"[.5, .5]"\n1,"[.5, .3, .2]"', "row 3, column 'p': .* no list of 2 numbers"),
        ('y,p\n0,"[.5, .5]"\n1,"[.5, x]"', r"row 3, column 'p\[1\]': 'x' is not a number"),
        ("y,p\n0,[.1 .1 ... .1 .1]", r"shortened.*tolist"),
        ('y,p,q\n0,"[.5, .5]","[.4, .6]"', "each of the columns 'p', 'q'"),
        ('{"y": "a", "p": {"a": 1, "b": 0}}\n\n{"y": "a"}', "row 3, column 'p'"),
    ],
)
def test_faulty_packed_cells_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_posteriors(write(text))


def test_json_has_a_limit_of_its_own(write, monkeypatch):
    monkeypatch.setattr(sizes, "MAX_JSON_BYTES", 1000)
    with pytest.raises(InputError, match="limit of 0 MB for JSON"):
        read_posteriors(write(json.dumps(BY_CLASS)))


def test_the_pipeline_reads_records_and_rescales(write, labels):
    dataset, _ = read_custom_posteriors(write(lines(HUGGING_FACE)), labels=labels, rescale=True)
    np.testing.assert_allclose(dataset.features, P, atol=1e-4)
    assert dataset.classes == tuple(NAMES)
