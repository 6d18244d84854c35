import numpy as np
import pandas as pd
import pytest

from setrules.base.errors import InputError
from setrules.base.probabilities import checked_probabilities
from setrules.user_files.posteriors import read_posteriors

P = np.random.default_rng(0).dirichlet([2, 2, 1], 40)
LABELS = np.arange(40) % 2
NAMES = np.array(["owl", "cat", "ant"])
EXTRAS = {
    "id": [f"{row:04d}" for row in range(40)],
    "serial": np.arange(40) + 1000,
    "guess": P.argmax(axis=1),
    "fold": 0,
    "flag": LABELS,
    "best": P.max(axis=1),
    "least": P.min(axis=1),
    "rate": 0.001,
    "age": 30.5 + np.arange(40),
    "remark": "seen, twice",
    "blank": "",
}


def table(pattern="{}", values=P, **extras):
    """No row is labelled `ant`."""
    columns = {pattern.format(name): values[:, k] for k, name in enumerate(NAMES)}
    return pd.DataFrame({**columns, **extras, "label": NAMES[LABELS]})


def csv(frame):
    return frame.to_csv(index=False)


@pytest.mark.parametrize("extras", [*([name] for name in EXTRAS), list(EXTRAS)], ids=" ".join)
def test_extra_columns_are_no_classes_and_an_unlabelled_class_stays(write, extras):
    read = read_posteriors(write(csv(table(**{name: EXTRAS[name] for name in extras}))))
    assert read.classes == tuple(NAMES)
    assert np.array_equal(read.probabilities, P)
    assert read.others.column_names == [*extras, "label"]
    assert "no row is labelled 'ant'" in read.notes[0]
    assert repr(extras[0]) in read.notes[1]


@pytest.mark.parametrize("extra", ["id", "serial", "guess", "fold", "age", "remark"])
def test_extra_columns_are_no_logits(write, extra):
    frame = table(values=np.log(P), **{extra: EXTRAS[extra]}).assign(label=NAMES[np.arange(40) % 3])
    read = read_posteriors(write(csv(frame)), softmax=True)
    np.testing.assert_allclose(read.probabilities, P, rtol=1e-6)
    assert np.array_equal(read.values, np.log(P))


def test_a_column_beside_logits_that_no_label_names_is_refused_until_classes_are_listed(write):
    path = write(csv(table(values=np.log(P), latency=P[:, 0] - 2)))
    with pytest.raises(InputError, match=r"no row is labelled 'ant', 'latency'.*--classes"):
        read_posteriors(path, softmax=True)
    read = read_posteriors(path, softmax=True, classes=NAMES.tolist())
    assert np.array_equal(read.values, np.log(P))


@pytest.mark.parametrize("pattern", ["p_{}", "prob.{}", "P({})", "{}_prob", "proba class {}"])
def test_a_common_affix_is_no_part_of_the_class(write, pattern):
    path = write(csv(table(pattern, p_max=P.max(axis=1))))
    assert read_posteriors(path).classes == tuple(NAMES)
    read = read_posteriors(path, rule_classes=["ant", "owl", "cat"])
    assert np.array_equal(read.probabilities, P[:, [2, 0, 1]])
    assert read.labels is None


@pytest.mark.parametrize(
    ("text", "classes", "labels"),
    [
        ("p0,p1,p10,y\n.5,.3,.2,1\n.5,.3,.2,0", "0 1 10", [1, 0]),
        ("p_-1,p_1,y\n.5,.5,1\n.5,.5,-1", "-1 1", [1, 0]),
        ("c_0,c_1,y\n.5,.5,c_1", "c_0 c_1", [1]),
        ("0.0,1.0,y\n.5,.5,1.000000000000000000e+00", "0 1", [1]),
        ("0,1,2,outlier,y\n.5,.5,0,0,1", "0 1 2", [1]),
        ("7,a,b,c,y\n.5,.3,.1999,.0001,7", "7 a b c", [0]),
        ("0,1,2,other,y\n.5,.3,.1,.1,0", "0 1 2 other", [0]),
        ("a,A,label\n.5,.5,A\n.5,.5,a", "a A", [1, 0]),
        ("Red_kite,BarnOwl,y\n.5,.5, barn owl \n.5,.5,RED_KITE", "Red_kite BarnOwl", [1, 0]),
        ("caf\u00e9,tea,y\n.5,.5,cafe\u0301", "caf\u00e9 tea", [0]),
        ("NA,None,y\n.5,.5,None\n.5,.5,NA", "NA None", [1, 0]),
        ("en,fr,id,y\n.5,.3,.2,en\n.2,.7,.1,fr", "en fr id", [0, 1]),
        ("x,y,z,class\n.5,.3,.2,z", "x y z", [2]),
        ("a,b,c,y\n.5,.5,0,a\n1,0,0,b", "a b c", [0, 1]),
        ("a,b,c,y\n.5,.5,1e-30,a\n.1,.9,1e-12,b", "a b c", [0, 1]),
        ("a,b,c,y\n.4,.5,.2,a\n.6,.3,.1,b", "a b c", [0, 1]),
        ("n,a,b,c,y\n1,70,20,10,a\n2,50,5,45,b", "a b c", [0, 1]),
        ("p-1,p1,y\n.5,.5,1\n.5,.5,\N{MINUS SIGN}1", "-1 1", [1, 0]),
        ("p-0,p-1,y\n.5,.5,1\n.5,.5,0", "0 1", [1, 0]),
        ("X.1,X1,y\n.5,.5,1\n.5,.5,-1", "-1 1", [1, 0]),
        ("X0,X1,X2,y\n.5,.3,.2,1\n.5,.3,.2,0", "0 1 2", [1, 0]),
        ("p_red_oak,p_elm_old,y\n.5,.5,elm-(old)\n.5,.5,Red-oak", "Red-oak elm-(old)", [1, 0]),
        ("a,b,target,label\n.6,.4,a,b\n.6,.4,a,a", "a b", [1, 0]),
        ("a,b,target,label\n.6,.4,a,a\n.4,.6,b,b", "a b", [0, 1]),
        ("a,b,target,LABEL\n.5,.5,a,b", "a b", [1]),
    ],
)
def test_labels_find_their_columns_by_name(write, text, classes, labels):
    read = read_posteriors(write(text))
    assert (read.classes, read.labels.tolist()) == (tuple(classes.split()), labels)


def test_probabilities_are_chosen_over_logits_and_one_hot_labels(write):
    frames = [table("is_{}", np.eye(3)[LABELS]), table("z_{}", np.log(P)), table("prob_{}")]
    frame = pd.concat([part.iloc[:, :3] for part in frames], axis=1).assign(label=NAMES[LABELS])
    path = write(csv(frame))
    assert np.array_equal(read_posteriors(path).probabilities, P)
    np.testing.assert_allclose(read_posteriors(path, softmax=True).probabilities, P, rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n.5,.5", "no column is named label.*--label"),
        ("0.5,0.5,a\n0.2,0.8,b", "header row missing"),
        ("p,label\n.5,1", "each class needs its own column"),
        ("a,b,y\n.5,.5,0", "row 2, column 'y'.*count from 0.*--classes"),
        ("0,1,y\n.5,.5,1\n.5,.5,2", "row 3, column 'y': the label '2'"),
        ("a,b,y\n.5,.5,a\n.5,.5,", "row 3, column 'y': the label is empty"),
        ("Ab,aB,y\n.5,.5,ab", "fits several classes"),
        ("a,b,a,y\n.5,.25,.25,a", "columns 1 and 3 are both named 'a'"),
        ("a,b,y,y\n.5,.5,a,b", "columns 3 and 4 are both named 'y'"),
        ("p_a,p_b,q_a,q_b,y\n.5,.5,.4,.6,a", "two sets of columns"),
        ("a,b,c,y\n.5,.4,.1,a\n.5,.4,x,b\n.2,.2,.6,a", "row 3, column 'c': 'x' is not a number"),
        ("a,b,y\n.5,.5,a\ninf,0,b", "row 3, column 'a': 'inf' is not a finite"),
        ("a,b,y\n.5,.5,a\n1.1,-.1,b", "row 3, column 'a': 1.1 is not between 0 and 1"),
        ("a,b,y\n.25,.75,a\n.5,.45,b", "row 3: the columns 'a', 'b' sum to 0.95"),
        ("a,b,y\n.5123,.4771,a", "sum to 0.9894"),
        ("A.,A..1,B,y\n.5,.3,.2,A+\n.5,.3,.2,A-\n.5,.3,.2,B", r"the label 'A\+' has no column"),
        ("a,b,label,actual\n.6,.4,a,b\n.5,.5,b,b", "'label' holds the likeliest.*'actual'"),
        ("a,b,label,target\n.6,.4,a,1\n.4,.6,b,1", "'label' holds the likeliest.*'target'"),
        ("label,score\npos,.9\nneg,.8", "column 'score'.*confidence.*--labels"),
        ("y,confidence\n0,.9\n1,.4", "column 'confidence'.*--classes"),
        ("y,y_pred\n0,1\n1,0", "each class needs its own column"),
        ("y,svm,knn\n0,.9,.3\n1,.4,.2", "has no column"),
        ("y,p\n0,.2\n1,.4\n2,.1", "each class needs its own column.*labels '0', '1', '2'"),
        ("y,p\n0,.2\n1,1.4\n1,.1", "row 3, column 'p': 1.4 is not between"),
        ("y,p\n0,.2\n1,\n1,.1", "row 3, column 'p': the cell is empty"),
        ("a,b,y\n0,0,a", "sum to 0"),
        ("a,b,y\n.7,.2,a\n.5,.4,b", "sum to 0.9.*a class missing"),
        ("a,b,y\n1e308,1e308,a", "not between 0 and 1"),
        ("a,b,y\n50%,50%,a\n40%,60,b", "row 3, column 'b': '60' has no % sign"),
    ],
)
def test_doubtful_files_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_posteriors(write(text))


@pytest.mark.parametrize(
    ("text", "options", "classes", "first_row"),
    [
        ("y,y_pred,y_prob\nyes,0,.25\nno,1,.6", {}, ("no", "yes"), [0.75, 0.25]),
        ("y,p_no\nyes,25%\nno,60%", {}, ("no", "yes"), [0.25, 0.75]),
        ("y,risk\nill,.75\nwell,.6", {"classes": ["well", "ill"]}, ("well", "ill"), [0.25, 0.75]),
        ("y,conf\n0,.25\n1,.6", {"classes": ["0", "1"]}, ("0", "1"), [0.75, 0.25]),
        ("y,logit\n10,0\n9,-2.5", {"softmax": True}, ("9", "10"), [0.5, 0.5]),
        ("y_prob\n1.0", {"rule_classes": ["no", "yes"]}, ("no", "yes"), [0, 1]),
    ],
)
def test_one_column_serves_two_classes(write, text, options, classes, first_row):
    read = read_posteriors(write(text), **options)
    assert (read.classes, read.probabilities[0].tolist()) == (classes, first_row)
    assert "was read as the probability of" in read.notes[0]


def test_a_gap_in_a_lone_column_is_no_row_to_skip(write):
    with pytest.raises(InputError, match="row 3, column 'p': the cell is empty"):
        read_posteriors(write("p\n0.2\n\n0.4\n"), rule_classes=["0", "1"])


@pytest.mark.parametrize("text", ["0\n0.4\n", "confidence\n0.9\n", "id,fold\n0.5,1\n"])
def test_a_saved_rule_does_not_take_any_lone_column(write, text):
    with pytest.raises(InputError, match=r"no column holds|its confidence"):
        read_posteriors(write(text), rule_classes=["0", "1"])


def test_labels_that_are_never_wrong_get_a_note_unless_their_column_was_named(write):
    path = write(csv(table().assign(label=NAMES[P.argmax(axis=1)])))
    assert "If it is the prediction" in read_posteriors(path).notes[0]
    assert read_posteriors(path, label="label").notes == ()


@pytest.mark.parametrize(
    ("text", "classes", "labels", "note"),
    [
        ("p_b,p_a,y\n.6,.4,0\n.6,.4,1", ["a", "b"], [0, 1], "were read as 'a', 'b'"),
        ("2,1,y\n.6,.4,0\n.6,.4,1", ["1", "2"], [0, 1], "were read as '1', '2'"),
        ("0,1,y\n.6,.4,0\n.6,.4,1", ["1", "0"], [1, 0], "matched to them by name"),
        ("q_a,q_b,p_b,p_a,y\n.1,.9,.6,.4,b\n.1,.9,.6,.4,a", ["p_a", "p_b"], [1, 0], "not taken"),
        ("q_a,q_b,b,a,y\n.1,.9,.6,.4,b\n.1,.9,.6,.4,a", ["a", "b"], [1, 0], "not taken"),
    ],
)
def test_listed_classes_choose_the_columns_and_their_order(write, text, classes, labels, note):
    read = read_posteriors(write(text), classes=classes)
    assert (read.probabilities[0].tolist(), read.labels.tolist()) == ([0.4, 0.6], labels)
    assert note in read.notes[0]


def test_a_saved_rule_needs_no_labels_and_gets_other_columns_unchanged(write):
    path = write("ID,Cat,note,owl,label\n007,0.25, 1.50 ,0.75,\n008,1,=A1,0,dog\n")
    read = read_posteriors(path, rule_classes=["owl", "cat"])
    assert read.classes == ("owl", "cat")
    assert read.probabilities.tolist() == [[0.75, 0.25], [0, 1]]
    assert read.ids == ["007", "008"]
    assert read.others.to_pydict() == {
        "ID": ["007", "008"],
        "note": [" 1.50 ", "=A1"],
        "label": ["", "dog"],
    }
    with pytest.raises(InputError, match="no column holds the class 'ant'"):
        read_posteriors(path, rule_classes=["owl", "ant"])


def test_a_file_of_classes_alone_has_no_other_columns(write):
    read = read_posteriors(write("A,a\n0.25,0.75\n"), rule_classes=["a", "A"])
    assert (read.probabilities.tolist(), read.others.num_columns) == ([[0.75, 0.25]], 0)


def test_float_noise_and_tiny_values_are_left_bit_for_bit(write):
    values = np.vstack([P[:38].astype(np.float32), [[1, 1e-300, 5e-324], [0, 1e-9, 1]]])
    assert np.array_equal(read_posteriors(write(csv(table(values=values)))).probabilities, values)


@pytest.mark.parametrize("style", ["%.1f", "%.2f", "%.4f", "%.2g", "%.3g"])
def test_rounded_rows_are_read_as_written(write, style):
    written = np.char.mod(style, P).astype(float)
    assert np.array_equal(read_posteriors(write(csv(table(values=written)))).probabilities, written)


@pytest.mark.parametrize(
    ("row", "accepted"),
    [
        ([1.00001, 0.00001, 0.00001], True),
        ([1.01, 0, 0], False),
        ([1, -1e-7, 0], True),
        ([1, -0.001, 0], False),
        ([0.3333, 0.3333, 0.3201], True),
        ([0.3333, 0.3333, 0.3101], False),
        ([0.4, 0.5, 0.2], True),
        ([0.4, 0.7, 0], False),
        ([0.4, 0.2, 0.2], False),
    ],
)
def test_the_reader_accepts_what_the_library_does(write, row, accepted):
    path = write(csv(table(values=np.vstack([P[1:], row]))))
    if accepted:
        read = read_posteriors(path).probabilities
        assert np.array_equal(read[-1:], checked_probabilities([row]))
        return
    with pytest.raises(InputError, match="row 41"):
        read_posteriors(path)
    with pytest.raises(InputError, match=r"probabilities\[0"):
        checked_probabilities([row])


def test_many_rounded_classes_stay_though_most_have_no_row(write):
    values = np.random.default_rng(1).dirichlet(np.full(300, 0.02), 30).round(3)
    frame = pd.DataFrame(values).add_prefix("k").assign(top=values.max(axis=1))
    read = read_posteriors(write(csv(frame.assign(label=[f"k{k}" for k in range(30)]))))
    assert read.classes == tuple(frame.columns[:300])


def test_the_softmax_takes_huge_logits_and_the_logarithm_of_zero(write):
    path = write("a,b,y\n1e308,-1e308,a\n-inf,0,b\n")
    assert read_posteriors(path, softmax=True).probabilities.tolist() == [[1, 0], [0, 1]]
    with pytest.raises(InputError, match="row 2"):
        read_posteriors(write("a,b,y\n-inf,-inf,a\n0,1,b\n"), softmax=True)


@pytest.mark.parametrize(
    "frame",
    [table("p_{}"), table("p_{}", 100 * P), pd.DataFrame({"score": P[:, 0], "label": LABELS})],
    ids=["fractions", "percentages", "one column"],
)
def test_a_softmax_of_probabilities_is_refused(write, frame):
    with pytest.raises(InputError, match=r"table.csv: .*probabilities already"):
        read_posteriors(write(csv(frame)), softmax=True)


def test_one_row_of_logits_gets_its_softmax_though_it_sums_to_one(write):
    read = read_posteriors(write("a,b\n1,0\n"), rule_classes=["a", "b"], softmax=True)
    assert read.probabilities[0, 0] == pytest.approx(np.e / (1 + np.e))


def test_a_hundred_labels_that_are_never_wrong_are_refused_until_their_column_is_named(write):
    frame = pd.concat([table().assign(label=NAMES[P.argmax(axis=1)])] * 3)
    with pytest.raises(InputError, match=r"may be the prediction.*--label"):
        read_posteriors(write(csv(frame)))
    assert read_posteriors(write(csv(frame)), label="Label").label_column == "label"
    frame = frame.rename(columns={"label": "y_true"})
    assert read_posteriors(write(csv(frame))).label_column == "y_true"


@pytest.mark.parametrize("name", ["id", "patient_id", "patientId", "speaker"])
def test_repeating_ids_are_refused_until_the_groups_are_settled(write, name):
    path = write(csv(table(**{name: np.arange(40) // 2})))
    with pytest.raises(InputError, match=f"20 in 40 rows.*--group '{name}'.*--group none"):
        read_posteriors(path)
    assert read_posteriors(path, keys={"groups": "none"}).keys == {}
    assert len(set(read_posteriors(path, keys={"groups": name}).keys["groups"])) == 20
    assert read_posteriors(path, rule_classes=NAMES.tolist()).labels is None


@pytest.mark.parametrize(
    "extra",
    [
        {"id": "run 7"},
        {"id": [f"Fold{row % 5}" for row in range(40)]},
        {"fold_id": np.arange(40) % 5},
        {"class_id": LABELS},
        {"patient_id": [0, 0, *range(1, 39)]},
        {"id": [*range(20), *["NA"] * 20]},
    ],
)
def test_what_is_no_repeating_id_is_not_refused(write, extra):
    assert "NA" not in (read_posteriors(write(csv(table(**extra)))).ids or ())
