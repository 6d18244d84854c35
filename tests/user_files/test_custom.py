import numpy as np
import pandas as pd
import pytest

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.datasets.custom import read_custom_dataset
from setrules.study.datasets.dataset import load_dataset
from setrules.study.datasets.folds import outer_splits
from setrules.study.datasets.steps import prepare_custom, prepare_posteriors

FRAME = pd.DataFrame(
    {
        "mass": np.arange(12) * 1.5,
        "island": ["dream", "biscoe", "dream"] * 4,
        "label": ["b", "a"] * 6,
    }
)
FEATURES = [[row * 1.5, float(row % 3 != 1)] for row in range(12)]


@pytest.fixture
def save(write):
    return lambda frame, name="train.csv": write(frame.to_csv(index=False), name)


def with_cell(row, column, text):
    frame = FRAME.astype(object)
    frame.loc[row, column] = text
    return frame


@pytest.mark.parametrize("form", ["csv", "parquet", "xlsx"])
def test_text_becomes_codes_and_the_index_is_left_out(tmp_path, form):
    frame, path = FRAME.set_axis([5, 3, 5, *range(9)]), tmp_path / f"train.{form}"
    {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}[form](path)
    dataset, notes = read_custom_dataset(path)
    assert dataset.features.tolist() == FEATURES
    assert dataset.categorical.tolist() == [False, True]
    assert (dataset.classes, dataset.labels.tolist()) == (("a", "b"), [1, 0] * 6)
    assert not dataset.is_test.any()
    assert "number or name the rows" in notes[0]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ID", np.arange(12) * 7),
        ("PassengerId", np.arange(12)[::-1] * 3),
        ("Unnamed: 0", np.arange(12) % 5),
        ("n", np.arange(1, 13)),
        ("name", [f"bird {row}" for row in range(12)]),
        ("nothing", ""),
    ],
)
def test_ids_and_free_text_are_no_features(save, name, values):
    dataset, notes = read_custom_dataset(save(FRAME.assign(**{name: values})))
    assert dataset.features.tolist() == FEATURES
    assert "not used as features" in notes[0]
    assert repr(name) in notes[0]


def test_distinct_whole_numbers_and_ids_of_independent_rows_are_features(save):
    frame = FRAME.assign(lipid=np.arange(12) ** 2, site_id=np.arange(12) % 3)
    dataset, _ = read_custom_dataset(save(frame), group="none")
    assert dataset.features.shape == (12, 4)
    assert dataset.groups.tolist() == list(range(12))


@pytest.mark.parametrize("name", ["id", "patient_id", "PatientID", "Subject"])
def test_repeating_ids_are_refused_until_the_groups_are_settled(save, name):
    path = save(FRAME.assign(**{name: np.arange(12) // 2}))
    with pytest.raises(InputError, match=f"ids repeat.*group: '{name}'.*group: none"):
        read_custom_dataset(path)
    assert read_custom_dataset(path, group=name)[0].groups.tolist() == [*np.arange(12) // 2]


def test_a_patient_in_both_files_is_refused_but_not_a_row_number(save):
    later = FRAME.assign(mass=FRAME.mass + 0.1)
    ids = {"patient_id": np.arange(12) * 3}
    with pytest.raises(InputError, match=r"test.csv, column 'patient_id': 12 of 12 rows"):
        read_custom_dataset(save(FRAME.assign(**ids)), None, save(later.assign(**ids), "test.csv"))
    ids = {"id": np.arange(12)}
    read_custom_dataset(save(FRAME.assign(**ids)), None, save(later.assign(**ids), "test.csv"))


def test_copies_of_training_rows_are_refused_beyond_what_chance_gives(save):
    with pytest.raises(InputError, match=r"12 of 12 rows have the same features.*force: true"):
        read_custom_dataset(save(FRAME), test_path=save(FRAME, "test.csv"))
    few_values = FRAME.drop(columns="mass")
    dataset, _ = read_custom_dataset(save(few_values), test_path=save(few_values, "test.csv"))
    assert dataset.is_test.sum() == 12


def test_the_label_na_is_a_class_only_among_codes_or_by_force(save):
    path = save(with_cell(3, "label", "NA"))
    with pytest.raises(InputError, match="'NA' may mean a missing one"):
        read_custom_dataset(path)
    assert "NA" in read_custom_dataset(path, force=True)[0].classes
    assert read_custom_dataset(save(FRAME.assign(label=["EU", "NA"] * 6)))[0].classes[1] == "NA"


@pytest.mark.parametrize(("column", "text"), [("mass", ""), ("mass", "?"), ("island", "")])
def test_a_missing_value_is_nan_and_its_row_stays(save, column, text):
    dataset, _ = read_custom_dataset(save(with_cell(3, column, text)))
    assert np.argwhere(np.isnan(dataset.features)).tolist() == [[3, FRAME.columns.get_loc(column)]]


def test_spellings_of_one_label_are_one_class_but_letters_keep_their_case(save):
    labels = ["Owl", "owl ", "Owl", "Owl.", "a", "A", "a", "A", "10", "10.0", "9", "9"]
    dataset, notes = read_custom_dataset(save(FRAME.assign(label=labels)))
    assert dataset.classes == ("9", "10", "A", "a", "Owl")
    assert dataset.labels.tolist() == [4, 4, 4, 4, 3, 2, 3, 2, 1, 1, 0, 0]
    assert "'owl' as 'Owl'" in notes[0]


@pytest.mark.parametrize(
    ("frame", "group", "message"),
    [
        (with_cell(3, "mass", "heavy"), None, "row 5, column 'mass': 'heavy' is not a number"),
        (with_cell(3, "mass", "inf"), None, "row 5, column 'mass': 'inf' is not a finite"),
        (with_cell(3, "label", ""), None, "row 5, column 'label': the label is empty"),
        (with_cell(3, "label", "?"), None, "row 5, column 'label': the label is missing"),
        (with_cell(3, "island", ""), "island", "row 5, column 'island': the group is empty"),
        (FRAME.assign(label="a"), None, "two classes are needed"),
        (FRAME.assign(label=FRAME.mass), None, "12 different labels"),
        (FRAME.assign(site=1), "site", "one group"),
        (FRAME, "label", "cannot also be the groups"),
        (FRAME, "site", "no group column 'site'"),
        (FRAME[["island", "label"]], "island", "no column is left"),
        (FRAME[["mass", "mass", "label"]], None, "both named 'mass'"),
    ],
)
def test_faults_are_named(save, frame, group, message):
    with pytest.raises(InputError, match=message):
        read_custom_dataset(save(frame), group=group)


def test_equal_rows_stay_in_one_fold(save):
    frame = with_cell(3, "mass", "")
    dataset, notes = read_custom_dataset(save(pd.concat([frame, frame.replace({0.0: "-0"})])))
    assert dataset.groups.tolist() == list(range(12)) * 2
    for split in outer_splits(dataset, "heldout", 4, seed=0):
        assert not set(split.train % 12) & set(split.scored % 12)
    assert "12 rows repeat" in notes[-1]


def test_the_group_column_is_no_feature(save):
    dataset, _ = read_custom_dataset(save(FRAME), group="Island")
    assert dataset.features.shape == (12, 1)
    assert dataset.groups.tolist() == [1, 0, 1] * 4


def test_a_test_file_is_matched_by_name_and_changes_no_training_row(save, write):
    test = write("LABEL;extra;Island;mass\na;1;Dream;2,5\nc;2;anvers;0\n", "test.csv")
    dataset, notes = read_custom_dataset(save(FRAME), test_path=test)
    assert dataset.features.tolist() == [*FEATURES, [2.5, 1], [0, 2]]
    assert dataset.is_test.tolist() == [False] * 12 + [True] * 2
    assert dataset.classes == ("a", "b", "c")
    assert "no training row is labelled 'c'" in " ".join(notes)
    assert "no training row has: 'anvers'" in " ".join(notes)
    scaled = dataset.scaler(np.arange(12)).transform(dataset.features)
    assert scaled[-1].tolist() == [-1, -1, -1]


def test_test_rows_that_share_a_group_with_training_rows_need_force(save):
    test = save(FRAME[:2].assign(island=["dream", "anvers"]), "test.csv")
    with pytest.raises(InputError, match=r"1 of 2 rows are in a group.*force: true"):
        read_custom_dataset(save(FRAME), test_path=test, group="island")
    _, notes = read_custom_dataset(save(FRAME), test_path=test, group="island", force=True)
    assert "test.csv: 1 of 2 rows are in a group" in notes[-1]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (FRAME.drop(columns="mass"), "no feature column 'mass'"),
        (FRAME.assign(mass="x"), "row 2, column 'mass'"),
    ],
)
def test_faults_of_the_test_file_name_that_file(save, frame, message):
    with pytest.raises(InputError, match=f"test.csv.*{message}"):
        read_custom_dataset(save(FRAME), test_path=save(frame, "test.csv"))


def test_the_step_describes_the_dataset_and_a_fault_spares_its_outputs(save, tmp_path):
    outputs = {"prepared": tmp_path / "d.npz", "description": tmp_path / "d.json"}
    prepare_custom.main(dataset="birds", path=save(FRAME), label="label", **outputs)
    with pytest.raises(InputError):
        prepare_custom.main(dataset="birds", path=save(with_cell(0, "mass", "x")), **outputs)
    assert load_dataset(outputs["prepared"]).features.tolist() == FEATURES
    description = read_json(outputs["description"])
    assert [description[key] for key in ("training", "classes", "features")] == [12, 2, 2]
    assert description["notes"] == ["train.csv: read as categories: 'island'."]


def test_the_encoding_setting_holds_for_both_files(write):
    data = FRAME.replace({"a": "crème", "b": "pâté"}).to_csv(index=False).encode("cp1252")
    test = write(data.replace(b".5,", b".6,").replace(b".0,", b".1,"), "test.csv")
    dataset, _ = read_custom_dataset(write(data), test_path=test, encoding="cp1252")
    assert dataset.classes == ("crème", "pâté")


def test_posteriors_from_elsewhere_become_the_features(write, tmp_path):
    outputs = {"prepared": tmp_path / "d.npz", "description": tmp_path / "d.json"}
    path = write("owl,cat,site,truth\n0,0,0.5,cat\n0,-inf,0.5,owl\n0,0,1.5,owl\n")
    prepare_posteriors.main(
        dataset="net", path=path, label="truth", group="site", softmax=True, **outputs
    )
    dataset = load_dataset(outputs["prepared"])
    assert (dataset.classes, dataset.labels.tolist()) == (("owl", "cat"), [1, 0, 0])
    assert dataset.features.tolist() == [[0.5, 0.5], [1, 0], [0.5, 0.5]]
    assert dataset.groups.tolist() == [0, 0, 1]
