import numpy as np
import pytest

from setrules.base.storage import read_json
from setrules.study.constraints.parzen_table import parzen_exhibit, parzen_frame, parzen_outcomes
from setrules.study.constraints.steps import fit_parzen
from setrules.study.datasets.dataset import Dataset, save_dataset


@pytest.fixture
def result_of(tmp_path, monkeypatch):
    monkeypatch.setattr(fit_parzen, "INTEGRATION_POINTS", 300)

    def run(name, features, labels, is_test):
        data = Dataset(
            ("a", "b", "c"), features, labels, is_test, np.arange(300), np.zeros(2, bool)
        )
        save_dataset(tmp_path / "d.npz", data)
        fit_parzen.main(dataset=name, prepared=tmp_path / "d.npz", seed=0, result=tmp_path / "r")
        return read_json(tmp_path / "r")

    return run


def test_held_out_labels_judge_the_rule_and_never_fit_it(result_of):
    labels, is_test = np.arange(300) % 3, np.arange(300) >= 150
    features = np.random.default_rng(0).normal(20 * labels[:, None], size=(300, 2))
    right = result_of("right", features, labels, is_test)
    wrong = result_of("wrong", features, (labels + is_test) % 3, is_test)
    frame = parzen_frame([right, wrong])
    assert frame[["rows", "error", "mean_size"]].to_numpy().tolist() == [[150, 0, 1], [150, 1, 1]]
    assert frame["sigma"].nunique() == 1
    assert parzen_outcomes({"constraints_parzen": frame}) == [
        "The limit of 5% on the error is kept on right; broken on wrong.",
        "The limit of 8% on indistinct answers is kept on right and wrong.",
    ]
    assert "0.0 (0.0, 2.4)" in parzen_exhibit({"constraints_parzen": frame}).rows[0]


def test_a_run_without_those_datasets_has_an_empty_table():
    assert parzen_exhibit({"constraints_parzen": parzen_frame([])}).rows == []
