"""Files in the shapes of other tools' output, through the commands."""

import json

import numpy as np
import pandas as pd
import pytest

MEANS = "--methods tree_mean,knn_mean,net_mean"


@pytest.fixture
def reported(setrules, cases):
    def run(command, name, options=""):
        return setrules(command, cases / "reported" / f"{name}.csv", options)

    return run


@pytest.mark.parametrize(
    ("name", "options", "accuracy", "classes"),
    [
        ("epsilon-added", "", 0.833, ["0", "1"]),
        ("binary-one-column", "", 0.80, ["0", "1"]),
        ("h2o-minus-one", "", 0.80, ["-1", "1"]),
        ("r-make-names", "--label obs", 0.55, ["red oak", "white-ash", "elm (old)"]),
        ("integer-labels-named-columns", "--classes ash,elm,oak", 0.55, ["ash", "elm", "oak"]),
    ],
)
def test_other_tools_posteriors_are_read(reported, name, options, accuracy, classes):
    result = json.loads(reported("compare", name, f"{options} --rules ha --json").out)
    assert (result["accuracy"], result["classes"]) == (pytest.approx(accuracy, abs=5e-4), classes)


def test_a_predicted_class_is_not_taken_as_the_truth(reported):
    options = "--rule ha --coverage 0.9 --out rule.json --json"
    refused = reported("fit", "label-is-the-prediction", options)
    assert refused.status == 2
    assert all(word in refused.err for word in ("'label'", "'target'", "--label"))
    fitted = reported("fit", "label-is-the-prediction", f"{options} --label target")
    assert json.loads(fitted.out)["threshold"] == pytest.approx(0.186)


def test_an_array_gives_the_sets_of_the_same_table(setrules, posteriors):
    frame = posteriors().drop(columns="id")
    frame.to_csv("p.csv", index=False)
    np.save("p.npy", frame[["owl", "cat", "ant"]].to_numpy())
    np.save("y.npy", pd.Index(["owl", "cat", "ant"]).get_indexer(frame["label"]))
    goal = "--rule aps_random --coverage 0.9"
    setrules("fit p.csv --out a.json", goal)
    setrules("fit p.npy --labels y.npy --classes owl,cat,ant --out b.json", goal)
    expected = [line.partition(",")[2] for line in setrules("predict a.json p.csv").out.split()]
    assert len(expected) == 401
    assert setrules("predict b.json p.npy").out.split() == expected
    assert "is an input" in setrules("fit p.npy --labels y.npy --out y.npy", goal).err


@pytest.mark.parametrize(
    ("name", "refusal", "options"),
    [
        ("wide", None, ""),
        ("long-one-metric", None, ""),
        ("mean-sd-cells", None, ""),
        ("methods-as-rows", None, ""),
        ("long-two-metrics", "--score", "--score accuracy"),
        ("rows-column", "--methods tree,knn,net", "--methods tree,knn,net"),
        ("mean-and-std-columns", MEANS, MEANS),
    ],
)
def test_every_shape_of_a_score_table_ranks_the_methods(reported, name, refusal, options):
    if refusal:
        refused = reported("rank", f"rank-{name}")
        assert refused.status == 2
        assert refusal in refused.err
    result = json.loads(reported("rank", f"rank-{name}", f"{options} --json").out)
    ranks = {method.removesuffix("_mean"): rank for method, rank in result["ranks"].items()}
    assert (ranks, result["chi2"]) == ({"net": 1.125, "knn": 2, "tree": 2.875}, 12.25)
    assert result["ranked"]["datasets"] == [f"set{number}" for number in range(1, 9)]


def test_folds_are_averaged_and_the_output_says_so(reported):
    result = json.loads(reported("rank", "rank-fold-column", "--json").out)
    assert (result["ranks"], result["chi2"]) == ({"net": 1, "knn": 2.125, "tree": 2.875}, 14.25)
    assert "Each score is the mean of 2 rows" in result["ranked"]["description"]
    assert reported("rank", "rank-fold-column").out.startswith(result["ranked"]["description"])


@pytest.mark.parametrize(
    ("name", "p"),
    [("four-wins-one-tie", 1 / 8), ("seven-of-eight", 18 / 256), ("three-by-three", 7 / 36)],
)
def test_small_tables_get_the_exact_p(reported, name, p):
    result = json.loads(reported("rank", f"rank-{name}", "--json").out)
    assert (result["p"], result["exact"], result["significant"]) == (pytest.approx(p), True, False)
