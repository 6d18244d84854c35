"""A saved rule reads later files as it read its own, however few rows they have."""

import json

import numpy as np
import pandas as pd
import pytest

from setrules.cli.main import main

RANDOM = np.random.default_rng(0)
P = RANDOM.beta(0.5, 0.5, 200)
TRUTH = np.where(RANDOM.random(200) < P, "POS", "NEG")
TOP = pd.DataFrame({"label": np.where(P > 0.5, "POS", "NEG"), "score": np.maximum(P, 1 - P)})
SECOND = pd.DataFrame({"label": TRUTH, "score": P})
BOTH = pd.DataFrame({"NEG": 1 - P, "POS": P, "label": TRUTH})
FIT = "fit old --rule lac --coverage 0.8 --out rule.json"
FORMATS = {
    "CSV": lambda frame, name: frame.to_csv(name, index=False),
    "JSON": lambda frame, name: frame.to_json(name, orient="records"),
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "truth").write_text("\n".join(TRUTH))

    def output_of(command, status=0):
        with pytest.raises(SystemExit) as ending:
            main(command.split())
        printed = capsys.readouterr()
        assert ending.value.code == status, printed.err
        return printed.err if status else printed.out

    return output_of


@pytest.mark.parametrize("save", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(
    ("frame", "options", "answer"), [(TOP, "--labels truth", "NEG"), (SECOND, "", "POS")]
)
def test_label_and_score_mean_what_they_did_at_fitting(run, save, frame, options, answer):
    save(frame, "old")
    run(f"{FIT} {options}")
    save(pd.DataFrame({"label": ["NEG"], "score": [0.99]}), "new")
    assert run("predict rule.json new").endswith(f"1,{answer}\n")


@pytest.mark.parametrize("save", FORMATS.values(), ids=FORMATS)
def test_label_and_score_are_refused_where_nothing_tells_their_meaning(run, save):
    save(TOP[:3], "new")
    BOTH.to_csv("old")
    run(FIT)
    for command in ("predict", "check"):
        assert "may be the confidence" in run(f"{command} rule.json new", status=2)
    save(TOP, "old")
    assert "may be the confidence" in run(f"{FIT} --classes NEG,POS", status=2)
    run(f"{FIT} --labels truth")
    save(SECOND, "new")
    assert "likeliest class, from 0.5 to 1" in run("predict rule.json new", status=2)
    save(TOP.rename(columns={"label": "guess"}), "new")
    assert "Give that class as the column 'label'" in run("predict rule.json new", status=2)


@pytest.mark.parametrize("total", [1, 100])
def test_a_confidence_beside_the_columns_of_classes_is_left_out(run, total):
    BOTH.assign(NEG=total * (1 - P), POS=total * P, confidence=TOP.score).to_csv("old")
    BOTH.to_csv("new")
    run(FIT)
    results = [json.loads(run(f"check rule.json {name} --json")) for name in ("old", "new")]
    assert results[0]["coverage"] == results[1]["coverage"]


def test_an_array_may_hold_its_labels_again(run):
    np.savetxt("old", np.column_stack([1 - P, P, TRUTH == "POS"]))
    np.savetxt("new", np.column_stack([1 - P, P]))
    run(f"{FIT} --label 2")
    with_labels, without = (run(f"predict rule.json {name}").split() for name in ("old", "new"))
    assert [line.split(",", 1)[1] for line in with_labels] == without


def test_a_rare_label_is_a_miss_in_check_and_refit(run):
    BOTH.to_csv("old")
    run(FIT)
    BOTH.assign(label=["mixed", "other", *TRUTH[2:]]).to_csv("new")
    result = json.loads(run("check rule.json new --json --unknown-label other"))
    covered = sum(row["rows"] - row["errors"] for row in result["classes"].values())
    assert (result["tested_rows"], result["coverage"]) == (199, covered / 199)
    run("refit rule.json new --out refitted.json")
    run(FIT.replace("old", "new"))
    assert run("predict refitted.json old") == run("predict rule.json old")
