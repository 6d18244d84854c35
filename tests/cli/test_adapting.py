"""`refit`, a known class mix, and the probabilities as the rule sees them."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules import fit_rule, load_rule
from setrules.base.errors import InputError
from setrules.user_files.class_mix import read_class_mix

CLASSES = ["owl", "cat", "ant"]
FIT = "fit p.csv --rule lac --coverage 0.9 --out r.json"


@pytest.mark.parametrize(
    "goal",
    [
        "--rule lac --coverage 0.9 --recalibrate temperature --by site",
        "--rule limits --max-error 0.2",
        "--rule triage --max-answer-error 0.25",
    ],
)
def test_refit_reads_as_the_fit_did_and_may_replace_the_rule(setrules, posteriors, goal):
    for name, seed in (("p.csv", 0), ("later.csv", 1)):
        rows = posteriors(name, seed=seed).rename(columns={"label": "truth"})
        rows = rows.assign(site=["a", "b"] * 200, **np.log(rows[CLASSES]))
        rows.to_csv(name, index=False)
    setrules("fit p.csv --label truth --softmax --out r.json", goal)
    old = load_rule("r.json")
    by = rows["site"] if "--by" in goal else None
    expected = old.refit(rows[CLASSES], rows["truth"], rows["id"], by=by)
    said = json.loads(setrules("refit r.json later.csv --out r.json --json").out)
    new = load_rule("r.json")
    assert said["expected"] == new.expected == json.loads(json.dumps(expected.expected))
    assert new.expected != old.expected
    assert (new.goal, new.file_options) == (old.goal, old.file_options)


def test_a_failed_refit_leaves_the_rule(setrules, posteriors):
    rows = posteriors()
    setrules(FIT)
    before = Path("r.json").read_text()
    faults = {
        "no labels": rows.drop(columns="label"),
        "--force": rows.assign(label=np.roll(rows["label"], 1)),
        "Too few rows": rows[:5],
    }
    for message, later in faults.items():
        later.to_csv("later.csv", index=False)
        assert message in setrules("refit r.json later.csv --out r.json").err
    assert "is an input" in setrules("refit r.json p.csv --out p.csv --force").err
    assert Path("r.json").read_text() == before


def test_a_class_mix_gives_the_librarys_rule(setrules, posteriors):
    rows = posteriors()
    Path("mix.csv").write_text("class,share\nant,80%\nOwl,10%\ncat,10%\n")
    assert "one threshold per class" in setrules(FIT, "--class-mix mix.csv --report r.html").out
    mix = {"owl": 0.1, "cat": 0.1, "ant": 0.8}
    fitted = fit_rule(rows[CLASSES], rows["label"], "lac", coverage=0.9, class_mix=mix)
    assert load_rule("r.json").threshold.tolist() == pytest.approx(fitted.threshold.tolist())
    for rule in ("limits --max-error 0.2", "triage --max-answer-error 0.2"):
        refused = setrules(f"fit p.csv --out r.json --class-mix mix.csv --rule {rule}")
        assert "takes no --class-mix" in refused.err


@pytest.mark.parametrize("classes", [["a", "b"], ["0", "1"], ["a", "b", "c"], ["0", "1", "2"]])
@pytest.mark.parametrize(
    "write",
    [
        lambda mix: mix.to_csv(),
        lambda mix: mix.to_csv(header=False),
        lambda mix: mix[::-1].to_csv(header=False),
        lambda mix: mix.rename_axis("class").reset_index(name="share").to_csv(),
        lambda mix: mix.to_csv(header=["Anteil"], sep=";", decimal=","),
        lambda mix: mix.to_frame().T.to_csv(index=False),
        lambda mix: mix.to_frame().T.to_csv(),
        lambda mix: mix.to_json(),
        lambda mix: mix.to_json(indent=2),
    ],
)
def test_forms_of_a_class_mix(tmp_path, classes, write):
    mix = pd.Series([0.25, 0.125, 0.625][: len(classes)], classes)
    (tmp_path / "mix").write_text(write(mix))
    assert read_class_mix(tmp_path / "mix", classes) == mix.to_dict()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class,n\na,1\ndog,2\n", "row 3: 'dog' is not one of the classes"),
        ("class,n\na,1\nA,2\nb,1\n", "comes twice"),
        ("class,n\na,1\nb,-2\n", "needs a share or count, not '-2'"),
        ("class,n\na,1\nb,\n", "needs a share or count"),
        ("class,n\na,30%\nb,70\n", "no % sign"),
        ("class,n\na,1.250\nb,70\n", "decimals or thousands"),
        ("class,n\na,1\n", "no share for 'b'"),
        ("class,old,new\na,1,2\nb,2,1\n", "two columns"),
    ],
)
def test_a_wrong_class_mix_is_refused(tmp_path, text, message):
    (tmp_path / "mix").write_text(text)
    with pytest.raises(InputError, match=message):
        read_class_mix(tmp_path / "mix", ["a", "b"])


def test_the_amounts_may_stand_first(tmp_path):
    (tmp_path / "mix").write_text("n,class\n3,b\n1,a\n")
    assert read_class_mix(tmp_path / "mix", ["a", "b"]) == {"a": 1, "b": 3}


def test_predict_adds_the_probabilities_as_the_rule_sees_them(setrules, posteriors):
    rows = posteriors()
    setrules(FIT, "--recalibrate temperature")
    text = setrules("predict r.json p.csv --probabilities").out
    sets = pd.read_csv(io.StringIO(text))
    assert list(sets) == ["id", "label", "p_owl", "p_cat", "p_ant", "size", "set"]
    seen = load_rule("r.json").predict_proba(rows[CLASSES])
    assert sets.filter(like="p_").to_numpy() == pytest.approx(seen, rel=1e-6)
    assert not np.allclose(seen, rows[CLASSES])
    Path("sets.csv").write_text(text)
    assert setrules("predict r.json p.csv --out sets.csv").status == 0
