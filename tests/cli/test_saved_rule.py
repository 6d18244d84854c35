"""A saved rule reads later files as it read the one that it was fitted on."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules import fit_rule, load_rule

CLASSES = ["owl", "cat", "ant"]
FIT = "fit p.csv --rule lac --coverage 0.9 --out r.json"


def coverage(outcome):
    assert outcome.status != 2, outcome.err
    return json.loads(outcome.out)["coverage"]


@pytest.fixture
def logged(posteriors):
    """Rows whose `label` is the model's prediction, and whose `truth` is the label."""
    rows = posteriors().rename(columns={"label": "truth"})
    rows["label"] = rows[CLASSES].idxmax(axis=1)
    rows.to_csv("p.csv", index=False)
    return rows


def test_check_takes_the_label_column_of_the_fit(setrules, logged):
    setrules(FIT, "--label truth")
    logged.assign(truth=np.roll(logged["truth"], 1)).to_csv("later.csv", index=False)
    outcome = setrules("check r.json later.csv --json")
    assert outcome.status == 1 and coverage(outcome) < 0.7
    logged.drop(columns="truth").to_csv("later.csv", index=False)
    refused = setrules("check r.json later.csv")
    assert refused.status == 2 and "'truth'" in refused.err and "--label" in refused.err
    assert setrules("check r.json later.csv --label label").status == 0
    logged[CLASSES].to_csv("later.csv", index=False)
    assert "No labels came" in setrules("check r.json later.csv").out


def test_a_rule_that_remembers_no_column_does_not_choose_between_two(setrules, logged):
    fit_rule(logged[CLASSES], logged["truth"], "lac", coverage=0.9).save("r.json")
    logged.assign(label=np.roll(logged["label"], 1)).to_csv("later.csv", index=False)
    refused = setrules("check r.json later.csv")
    assert refused.status == 2 and "both 'label' and 'truth'" in refused.err
    logged.assign(label=logged["truth"]).to_csv("later.csv", index=False)
    assert coverage(setrules("check r.json later.csv --json")) >= 0.9


def test_a_label_that_has_become_the_prediction_is_refused(setrules, logged):
    logged.assign(label=logged.pop("truth")).to_csv("p.csv", index=False)
    setrules(FIT)
    logged.to_csv("later.csv", index=False)
    refused = setrules("check r.json later.csv")
    assert refused.status == 2 and "likeliest class" in refused.err


def test_the_listed_classes_are_remembered(setrules, posteriors):
    rows = posteriors()
    rows[["new_owl", "new_cat", "new_ant"]] = rows[CLASSES]
    rows.assign(owl=1 / 3, cat=1 / 3, ant=1 / 3).to_csv("p.csv", index=False)
    listed = "--classes new_owl,new_cat,new_ant"
    setrules(FIT, listed)
    for command in ("predict r.json p.csv", "check r.json p.csv"):
        assert setrules(command).out == setrules(command, listed).out != ""
    rows[[*CLASSES, "label"]].to_csv("bare.csv", index=False)
    assert setrules("check r.json bare.csv").out == setrules("check r.json p.csv").out


def test_numbered_labels_need_the_classes_only_once(setrules, posteriors):
    rows = posteriors()
    rows.assign(label=rows["label"].map(CLASSES.index)).to_csv("p.csv", index=False)
    setrules(FIT, "--classes owl,cat,ant")
    assert coverage(setrules("check r.json p.csv --json")) >= 0.9


def test_group_none_is_remembered(setrules, posteriors):
    posteriors().assign(id=np.arange(400) // 4).to_csv("p.csv", index=False)
    assert "--group none" in setrules(FIT).err
    assert setrules(FIT, "--group none --report page.html").status == 0
    assert setrules("check r.json p.csv").status == 0
    Path("q.csv").write_text(Path("p.csv").read_text())
    assert setrules("compare p.csv q.csv --rules lac --group none").status == 0


def test_counts_are_rescaled_ever_after(setrules, posteriors):
    rows = posteriors()
    rows[CLASSES] = np.random.default_rng(0).multinomial(20, rows[CLASSES])
    rows.to_csv("p.csv", index=False)
    assert "--rescale" in setrules(FIT).err
    assert setrules(FIT, "--rescale --report page.html").status == 0
    setrules("predict r.json p.csv --out sets.csv")
    sizes = load_rule("r.json").predict_set(rows[CLASSES], rows["id"]).sum(axis=1)
    assert pd.read_csv("sets.csv")["size"].tolist() == sizes.tolist()
    assert coverage(setrules("check r.json p.csv --json")) > 0.87
    assert setrules("compare p.csv --rules lac --rescale").status == 0


def test_logits_give_a_row_the_same_set_alone_and_probabilities_are_refused(setrules, posteriors):
    rows = posteriors()
    assert setrules(FIT, "--softmax").status == 2
    rows[CLASSES] = np.log(rows[CLASSES])
    rows.loc[0, CLASSES] = [0.9, 0.05, 0.05]  # logits that look like probabilities
    rows.to_csv("logits.csv", index=False)
    rows[:1].to_csv("one.csv", index=False)
    setrules("fit logits.csv --softmax --rule lac --threshold 0.2 --out r.json")
    together = setrules("predict r.json logits.csv").out
    assert together == setrules("predict r.json logits.csv --softmax").out
    assert together.splitlines()[:2] == setrules("predict r.json one.csv").out.splitlines()
    assert together.splitlines()[1].endswith("3,owl|cat|ant")
    assert setrules("predict r.json p.csv").status == 2


def test_the_first_line_counts_tested_rows_and_those_of_no_class(setrules, posteriors):
    rows = posteriors()
    setrules(FIT)
    rows.loc[:49, "label"] = "other"
    rows.to_csv("later.csv", index=False)
    line = setrules("check r.json later.csv --unknown-label other").out.splitlines()[0]
    assert all(text in line for text in ("350 rows", "other 50 rows", "triage"))
