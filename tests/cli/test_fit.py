import json
import re
from itertools import product
from pathlib import Path

import pandas as pd
import pytest

from setrules import fit_limits, fit_rule, load_rule

CLASSES = ["owl", "cat", "ant"]


@pytest.mark.parametrize(
    "rule, options, goal",
    [
        ("ha", "--threshold 0", {"threshold": 0}),
        ("lac", "--mean-size 1.3 --keep-top", {"mean_size": 1.3, "keep_top": True}),
        ("chow", "--costs 4,1,-1", {"costs": (4, 1, -1)}),
        ("lc", "--best-tradeoff", {"best_tradeoff": True}),
        ("topk", "--coverage 0.9 --break-ties", {"coverage": 0.9, "break_ties": True}),
        ("saps", "--coverage 0.9 --seed 5", {"coverage": 0.9, "seed": 5}),
        ("pe", "--threshold 0.3 --parameter lam=-2", {"threshold": 0.3, "parameters": {"lam": -2}}),
        (
            "cr",
            "--coverage 0.9 --confidence 0.9 --per-class",
            {"coverage": 0.9, "confidence": 0.9, "per_class": True},
        ),
        ("lac", "--coverage 0.9 --no-break-ties", {"coverage": 0.9, "break_ties": False}),
        ("topk", "--coverage 0.9", {"coverage": 0.9}),
        ("ha", "--costs 9,1 --recalibrate none", {"costs": (9, 1), "recalibrate": "none"}),
        ("u80", "", {}),
        ("ha", "--coverage 0.9 --recalibrate shape", {"coverage": 0.9, "recalibrate": "shape"}),
    ],
)
def test_the_saved_rule_is_the_librarys(setrules, posteriors, rule, options, goal):
    frame = posteriors()
    outcome = setrules(f"fit p.csv --out rule.json --rule {rule} {options}")
    fitted = fit_rule(frame[CLASSES], frame.label, rule, ids=frame.id, **goal)
    sets = load_rule("rule.json").predict_set(frame, frame.id)
    assert (sets == fitted.predict_set(frame, frame.id)).all()
    assert f"{fitted.expected['coverage']:.1%}" in outcome.out
    assert f"{fitted.expected['mean_size']:.2f}" in outcome.out
    assert fitted.guarantee in outcome.out
    content = json.loads(Path("rule.json").read_text())
    assert len(content.pop("reference")["levels"]) <= 51
    assert len((content.pop("taught_rows") or {"hashes": []})["hashes"]) <= 50
    assert len(json.dumps(content, indent=2)) < 1700  # it holds no rows


def test_the_accuracy_and_the_cost_are_printed(setrules, posteriors):
    frame = posteriors()
    accuracy = (frame[CLASSES].idxmax(axis=1) == frame.label).mean()
    command = "fit p.csv --out rule.json --rule ha --costs 10,1"
    said = setrules(command).out
    assert f"accuracy {accuracy:.1%}" in said and "Recalibration:" in said
    cost = float(re.search(r"cost a row +(\S+)", said)[1])
    assert cost == pytest.approx(load_rule("rule.json").expected["cost"], rel=1e-3)
    assert json.loads(setrules(command, "--json").out)["accuracy"] == accuracy


def test_rows_that_do_not_match_their_labels_need_force(setrules, posteriors):
    posteriors().rename(columns={"owl": "cat", "cat": "owl"}).to_csv("p.csv", index=False)
    for command in ("fit p.csv --out r.json --rule ha --coverage 0.9", "compare p.csv --rules ha"):
        assert "--force" in setrules(command).err
        assert setrules(command, "--force").status == 0


def test_cross_fitting_always_says_that_it_has_no_proof(setrules, posteriors):
    posteriors(n=200)
    posteriors("q.csv", n=200)
    options = "--coverage 0.9 --cross-fit --recalibrate temperature"
    fit = f"fit p.csv --rule ha {options} --out r.json --report fit.html"
    compare = f"compare p.csv --rules ha {options} --replicates 100"
    for command in (fit, f"{compare} --out out", f"{compare} q.csv"):
        assert "no proof" in setrules(command).out
    for command in (fit, compare):
        outcome = setrules(command, "--json")
        assert "no proof" in outcome.out + outcome.err
    assert all("no proof" in Path(page).read_text() for page in ("fit.html", "out/report.html"))
    assert load_rule("r.json").expected["rows"] == 200
    for rule in ("limits --max-error 0.2", "triage --max-answer-error 0.2"):
        assert "--cross-fit" in setrules(f"fit p.csv --out r.json --cross-fit --rule {rule}").err


def test_a_guarantee_states_its_assumption_and_nothing_else_claims_one(setrules, posteriors):
    posteriors()
    command = "fit p.csv --out rule.json --rule ha --json"
    promised = json.loads(setrules(command, "--coverage 0.95").out)["guarantee"]
    assert "at least 95%" in promised
    assert "exchangeable" in promised
    assert json.loads(setrules(command, "--mean-size 2").out)["guarantee"].startswith("Neither")


def test_limits_have_a_way_in(setrules, posteriors):
    frame = posteriors()
    limits = "--max-error 0.15 --max-class-error cat=0.1 --max-rejection 0.5 --confidence 0.8"
    outcome = setrules("fit p.csv --out rule.json --rule limits", limits)
    goal = {"error": 0.15, "class_error": {"cat": 0.1}, "rejection": 0.5, "confidence": 0.8}
    fitted = fit_limits(frame[CLASSES], frame.label, ids=frame.id, **goal)
    assert load_rule("rule.json").expected == fitted.expected
    assert "With 80% confidence" in outcome.out


def test_a_class_without_rows_is_named_on_standard_error(setrules, posteriors):
    posteriors().query("label != 'cat'").to_csv("p.csv", index=False)
    outcome = setrules("fit p.csv --out rule.json --rule lac --coverage 0.9 --per-class")
    assert "'cat' has 0" in outcome.err
    assert load_rule("rule.json").predict_set([[1, 0, 0]]).tolist() == [[True, True, False]]


def test_a_limit_on_one_class_takes_the_place_of_that_on_all(setrules, posteriors):
    posteriors()
    limits = "--max-class-error cat=0.1 --max-class-error 0.3"
    setrules("fit p.csv --out rule.json --rule limits", limits)
    assert load_rule("rule.json").goal["class_error"] == {"owl": 0.3, "cat": 0.1, "ant": 0.3}


@pytest.mark.parametrize("goal", ["--coverage 0.8", "--best-tradeoff"])
def test_the_printed_threshold_repeats_the_sets_on_ties(setrules, cases, goal):
    votes = cases / "reported/five-votes.csv"
    said = setrules("fit", votes, f"--rule lac {goal} --no-break-ties --out first.json").out
    option = re.search(r"Ties at the threshold are kept. (--threshold \S+)", said)[1]
    setrules("fit", votes, f"--rule lac {option} --out again.json")
    first, again = (setrules(f"predict {name}.json", votes).out for name in ("first", "again"))
    assert first == again != ""


def test_float32_votes_give_the_same_sets_from_parquet_and_from_text(setrules, cases):
    votes = pd.read_csv(cases / "reported/five-votes.csv")
    votes = votes.astype(dict.fromkeys(["ash", "elm", "oak"], "float32"))
    votes.to_parquet("p.parquet")
    votes.to_csv("p.csv", index=False)
    sets = set()
    for old, new in product(["p.parquet", "p.csv"], repeat=2):
        setrules(f"fit {old} --rule lac --coverage 0.8 --out rule.json")
        sets.add(setrules(f"predict rule.json {new}").out)
    assert len(sets) == 1
    assert "|" in sets.pop()


@pytest.mark.parametrize(
    "rule", ["ha --coverage 0.95", "limits --max-error 0.1", "triage --max-answer-error 0.2"]
)
def test_recalibration_is_named_and_orders_the_sets(setrules, posteriors, rule):
    frame = posteriors(n=900)
    frame[CLASSES] = frame[["cat", "owl", "ant"]]  # a model that swaps two classes
    frame.to_csv("p.csv", index=False)
    command = "fit p.csv --force --out rule.json --recalibrate auto --rule"
    assert re.search("Recalibrat.*matrix", setrules(command, rule).out)
    setrules("predict rule.json p.csv --out sets.csv")
    first = pd.read_csv("sets.csv")["set"].str.partition("|")[0]
    assert (first == frame.label).mean() > 0.6
    compared = setrules("compare p.csv --force --rules ha,lac --recalibrate matrix").out
    assert "Recalibration of each fifth: matrix, matrix" in compared
