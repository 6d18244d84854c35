"""Triage, `check` and their pages, from the command line."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules import InputError
from setrules.cli.history_file import HistoryFile

TRIAGE = "--rule triage --max-answer-error 0.2 --max-list-error 0.2 --max-size 2"
CLASSES = ["owl", "cat", "ant"]


def test_check_exits_with_1_only_for_a_broken_promise(setrules, posteriors):
    posteriors()
    later = posteriors("later.csv", seed=1)
    assert "of them wrong)" in setrules("fit p.csv --rule ha --coverage 0.9 --out r.json").out
    later.assign(label="owl").to_csv("broken.csv", index=False)
    later[CLASSES].mul(0.7).add(0.1).to_csv("drifted.csv", index=False)
    for name, status, broken in (("later", 0, False), ("broken", 1, True), ("drifted", 0, None)):
        outcome = setrules(f"check r.json {name}.csv --json")
        result = json.loads(outcome.out)
        assert (outcome.status, result["broken"]) == (status, broken)
        assert (result["drift"]["p"] < 0.05) == (name == "drifted")
    assert setrules("check r.json absent.csv").status == 2
    assert setrules("check r.json later.csv --alpha 5").status == 2


def test_check_remembers_logits_groups_subgroups_and_the_unknown_label(setrules, posteriors):
    rows = posteriors(n=1500).assign(person=np.arange(1500) // 2, site=["a", "b", "c"] * 500)
    rows[CLASSES] = np.log(rows[CLASSES])
    rows.to_csv("p.csv", index=False)
    setrules("fit p.csv --rule lac --coverage 0.9 --softmax --group person --by site --out r.json")
    result = json.loads(setrules("check r.json p.csv --json").out)
    assert [x["subgroup"] for x in result["promises"]] == ["a", "b", "c"]
    rows.loc[:49, "label"] = "Other"
    rows.to_csv("p.csv", index=False)
    assert "--unknown-label" in setrules("check r.json p.csv").err
    setrules(f"fit p.csv {TRIAGE} --softmax --group person --unknown-label other --out r.json")
    result = json.loads(setrules("check r.json p.csv --json").out)
    assert result["unknown"]["rows"] == 50
    assert result["actions"] == json.loads(Path("r.json").read_text())["expected"]["actions"]
    assert sum(x["rows"] for x in result["promises"]) <= 750


def test_numbered_labels_follow_the_listed_classes_and_not_the_rules(setrules, posteriors):
    rows = posteriors()
    setrules("fit p.csv --rule ha --coverage 0.9 --out r.json")
    np.save("p.npy", rows[CLASSES[::-1]].to_numpy())
    np.save("y.npy", rows["label"].map(CLASSES[::-1].index).to_numpy())
    listed = setrules("check r.json p.npy --labels y.npy --classes ant,cat,owl --json")
    assert listed.out == setrules("check r.json p.csv --json").out


def test_a_class_named_y_is_not_taken_for_the_labels(setrules, posteriors):
    posteriors(classes=("n", "y")).drop(columns="label").to_csv("new.csv", index=False)
    setrules("fit p.csv --rule ha --coverage 0.9 --out r.json")
    assert "No labels came" in setrules("check r.json new.csv").out


def test_the_page_of_a_fit_leads_with_what_to_expect_of_new_rows(setrules, posteriors):
    posteriors(n=19)
    setrules("fit p.csv --rule lac --coverage 0.9 --out r.json --report fit.html")
    assert "90.0% of the sets hold the true class" in Path("fit.html").read_text()


def test_predict_adds_the_action(setrules, posteriors):
    posteriors(n=1500).assign(action="mine").to_csv("p.csv", index=False)
    setrules("fit p.csv --rule triage --max-answer-error 0.2 --max-list-error 0.14 --out r.json")
    sets = pd.read_csv(io.StringIO(setrules("predict r.json p.csv").out))
    assert list(sets) == ["id", "label", "input_action", "action", "size", "set"]
    pairs = set(zip(sets["action"], sets["size"], strict=True))
    assert pairs == {("answer", 1), ("shortlist", 2), ("hand_off", 3)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--rule triage --max-list-error 0.1", "needs the first"),
        (f"{TRIAGE} --coverage 0.9", "no other goal"),
        (f"{TRIAGE} --recalibrate platt", "Unknown recalibration 'platt'"),
        (f"{TRIAGE} --by id", "no guarantee with `by`"),
        (f"{TRIAGE} --unknown-label owl", "is a class"),
        (f"{TRIAGE} --report r.json", "the same file"),
        (f"{TRIAGE} --report p.csv", "is an input"),
        ("--rule ha --coverage 0.9 --unknown-label x", "with --rule triage only"),
        ("--rule ha --coverage 0.999", "p.csv: Too few rows"),
    ],
)
def test_fit_refuses_by_name_and_writes_nothing(setrules, posteriors, options, message):
    posteriors()
    outcome = setrules(f"fit p.csv {options} --out r.json")
    assert outcome.status == 2 and message in outcome.err
    assert not Path("r.json").exists()


@pytest.mark.parametrize("goal", [TRIAGE, "--rule ha --coverage 0.9 --by site"])
def test_the_pages_stand_alone_and_names_stay_text(setrules, posteriors, goal):
    rows = posteriors(n=900, classes=("<script>", "a&b", "$x$")).assign(site=["<i>", "b"] * 450)
    rows.to_csv("p.csv", index=False)
    assert setrules(f"fit p.csv {goal} --out r.json --report fit.html").status == 0
    rows.assign(label="<script>").to_csv("<b>.csv", index=False)
    assert setrules("check r.json <b>.csv --out later").status == 1
    assert json.loads(Path("later/check.json").read_text())["broken"]
    for path in ("fit.html", "later/report.html"):
        page = Path(path).read_text()
        assert json.loads(Path("r.json").read_text())["guarantee"] in page.replace("&#39;", "'")
        assert '<th scope="row">&lt;script&gt;' in page and "data:image/png" in page
        assert not any(text in page for text in ("<script", "<i>", "<b>", "http:", "https:"))
        assert ("The worst subgroups" in page) == ("--by" in goal)
        assert ("broken on the" in page) == (path != "fit.html")
    rows.drop(columns="label").to_csv("new.csv", index=False)
    assert setrules("check r.json new.csv --out later").status == 0
    assert "No drift was found" in Path("later/report.html").read_text()


def test_a_history_adds_up_the_checks_and_its_alarm_names_the_next_command(setrules, posteriors):
    posteriors()
    setrules("fit p.csv --rule lac --coverage 0.9 --out", Path("my rule.json"))
    for day, status in enumerate([0, 0, 1, 1], start=1):
        rows = posteriors("day.csv", n=100, seed=day)
        if day == 3:
            rows.assign(label="owl").to_csv("day.csv", index=False)
        page = "--out page" if day == 4 else ""
        outcome = setrules("check", Path("my rule.json"), f"day.csv --history logs/h.json {page}")
        assert outcome.status == status
        assert ("setrules refit 'my rule.json' " in outcome.out) == bool(status)
    assert "4 checks with labels" in outcome.out and "The alarm came at check 3." in outcome.out
    assert "--class-mix" not in outcome.out
    history = json.loads(Path("logs/h.json").read_text())
    assert history == json.loads(Path("page/check.json").read_text())["history"]
    page = Path("page/report.html").read_text()
    assert "Over time" in page and page.count("data:image/png") == 2


def test_a_history_that_cannot_take_the_check_is_left_as_it_is(setrules, posteriors):
    posteriors()
    setrules("fit p.csv --rule lac --coverage 0.9 --out r.json")
    setrules("fit p.csv --rule lac --coverage 0.8 --out other.json")
    seen = posteriors("seen.csv", seed=1).drop(columns="id").astype(dict.fromkeys(CLASSES, "f4"))
    seen[::-2][["label", *CLASSES[::-1]]].to_parquet("seen.parquet", index=False)
    posteriors("new.csv", seed=2)
    setrules("check r.json seen.csv --history h.json")
    whole = Path("h.json").read_text()
    for content, call, message in (
        (whole, "r.json seen.parquet", "h.json: The history has seen these rows"),
        (whole, "other.json new.csv", "h.json: The history belongs to another rule"),
        (whole[:-40], "r.json new.csv", "h.json: The history is damaged"),
        (whole.replace('"rows": 400', '"rows": 401'), "r.json new.csv", "is damaged"),
        ("", "r.json new.csv", "is damaged"),
        ("null", "r.json new.csv", "is damaged"),
        ("[]", "r.json new.csv", "not a history"),
    ):
        Path("h.json").write_text(content)
        outcome = setrules(f"check {call} --history h.json --out page --force")
        assert outcome.status == 2 and message in outcome.err
        assert Path("h.json").read_text() == content and not Path("page").exists()
    assert "is an input" in setrules("check r.json new.csv --history r.json").err
    assert "--out writes" in setrules("check r.json new.csv --history a/check.json --out a").err


def test_a_history_that_another_check_has_extended_is_not_overwritten(tmp_path):
    path = tmp_path / "h.json"
    slower = HistoryFile.at(path, inputs=[])
    path.write_text("the faster check's")
    with pytest.raises(InputError, match="check them again"):
        slower.write({})
    assert path.read_text() == "the faster check's"


def test_a_class_mix_is_advised_where_classes_moved_and_the_rule_takes_one(setrules, posteriors):
    posteriors()
    later = posteriors("later.csv", seed=1)
    later[later["label"] != "ant"][CLASSES].to_csv("later.csv", index=False)
    for goal, is_advised in (("--rule lac --coverage 0.9", True), (TRIAGE, False)):
        setrules(f"fit p.csv {goal} --out r.json")
        outcome = setrules("check r.json later.csv")
        assert outcome.status == 0 and "As the likeliest class, 'ant' went from" in outcome.out
        assert ("--class-mix" in outcome.out) == is_advised
