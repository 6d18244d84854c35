import csv
import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules import fit_rule, load_rule


def rows_of(outcome):
    assert outcome.status == 0, outcome.err
    return list(csv.reader(io.StringIO(outcome.out)))


def test_columns_are_matched_by_name_and_others_pass_through(setrules, cases):
    setrules("fit --rule lac --threshold 0.35 --out rule.json", cases / "clean.csv")
    Path("new.csv").write_text(
        'ant,id,cat,note,owl\n0.5,007,0.1,"a, b",0.4\n0.33,008,0.33,,0.34\n0.5,009,0.5,1.50,0\n'
    )
    expected = [
        ["id", "note", "size", "set"],
        ["007", "a, b", "2", "ant|owl"],
        ["008", "", "0", ""],
        ["009", "1.50", "2", "cat|ant"],
    ]
    assert rows_of(setrules("predict rule.json new.csv")) == expected
    assert setrules("predict rule.json new.csv --out sets.csv").out == ""
    assert list(csv.reader(Path("sets.csv").read_text().splitlines())) == expected


@pytest.mark.parametrize("rule", ["raps --coverage 0.9", "limits --max-error 0.2"])
@pytest.mark.parametrize("dropped", [[], ["id"]])
def test_order_and_batch_change_no_set(setrules, posteriors, rule, dropped):
    frame = posteriors().round(2).drop(columns=dropped)
    frame.to_csv("p.csv", index=False)
    setrules("fit p.csv --out rule.json --rule", rule)
    sets = [row[-1] for row in rows_of(setrules("predict rule.json p.csv"))[1:]]
    for rows in (slice(None, None, -1), slice(5, 6)):
        frame.iloc[rows, ::-1].to_csv("part.csv", index=False)
        assert [r[-1] for r in rows_of(setrules("predict rule.json part.csv"))[1:]] == sets[rows]


def test_rows_keep_their_other_columns_across_blocks(setrules, posteriors):
    frame = posteriors(n=700, classes=[f"class {j}" for j in range(100)])
    setrules("fit p.csv --out rule.json --rule ha --threshold 1")
    likeliest = frame.filter(like="class").idxmax(axis=1)
    rows = rows_of(setrules("predict rule.json p.csv"))[1:]
    assert [(row[0], row[-1]) for row in rows] == list(zip(frame.id, likeliest, strict=True))


def test_awkward_names_stay_text_and_apart(setrules):
    Path("p.csv").write_text("=1+1,a|b,set,label\n0.6,0.4,x,=1+1\n0.1,0.9,y,a|b\n")
    setrules("fit p.csv --out rule.json --rule ha --threshold 0.2")
    assert rows_of(setrules("predict rule.json p.csv")) == [
        ["input_set", "label", "size", "set"],
        ["x", "'=1+1", "2", "'=1+1|a\\|b"],
        ["y", "a|b", "1", "a\\|b"],
    ]


def test_a_missing_class_is_refused_and_the_old_sets_stay(setrules, posteriors):
    posteriors().drop(columns="cat").to_csv("new.csv", index=False)
    setrules("fit p.csv --out rule.json --rule ha --threshold 0.2")
    Path("sets.csv").write_text("good")
    outcome = setrules("predict rule.json new.csv --out sets.csv --force")
    assert (outcome.status, Path("sets.csv").read_text()) == (2, "good")
    assert "cat" in outcome.err


def test_a_rule_file_imports_code_only_when_allowed(setrules, cases):
    Path("halving.py").write_text("def phi(p):\n    return p[:, 1:] / 2\n")
    clean = cases / "clean.csv"
    setrules("fit --rule halving.phi --threshold 0.11 --out rule.json", clean)
    del sys.modules["halving"]
    assert "--allow-import" in setrules("predict rule.json", clean).err
    assert "halving" not in sys.modules
    rows = rows_of(setrules("predict --allow-import rule.json", clean))
    assert [row[1] for row in rows[1:]] == ["1", "2", "3", "2", "1"]


def test_negative_numbers_as_classes_get_no_apostrophe(setrules):
    Path("p.csv").write_text("-1,1,label\n0.6,0.4,-1\n0.1,0.9,1\n")
    setrules("fit p.csv --out rule.json --rule ha --threshold 0.2")
    assert rows_of(setrules("predict rule.json p.csv"))[1:] == [
        ["-1", "2", "-1|1"],
        ["1", "1", "1"],
    ]


def test_groups_and_subgroups_come_from_columns_and_the_rule_remembers_by(setrules, posteriors):
    frame = posteriors().assign(site=np.arange(400) % 2, patient=np.arange(400) // 4)
    frame.to_csv("p.csv", index=False)
    said = setrules("fit p.csv --rule ha --coverage 0.9 --by site --group patient --out rule.json")
    assert "one threshold per subgroup" in said.out
    assert "400 rows in 100 groups" in said.out
    p = frame[["owl", "cat", "ant"]]
    rule = fit_rule(p, frame.label, coverage=0.9, by=frame.site, groups=frame.patient)
    setrules("predict rule.json p.csv --out sets.csv")
    expected = ["|".join(names) for names in rule.predict_classes(p, by=frame.site)]
    assert pd.read_csv("sets.csv")["set"].tolist() == expected
    frame.rename(columns={"site": "clinic"}).to_csv("new.csv", index=False)
    assert "no --by column 'site'" in setrules("predict rule.json new.csv").err
    assert setrules("predict rule.json new.csv --by clinic").status == 0
    refused = setrules("fit p.csv --rule ha --coverage 0.9 --by label --out rule.json")
    assert "Use --per-class" in refused.err


def test_tied_float32_logits_give_the_same_sets_by_any_route(setrules):
    rng = np.random.default_rng(0)
    p = rng.dirichlet([0.4] * 3, 900)
    logits = (3 * np.log((rng.multinomial(10, p) + 1) / 13)).astype(np.float32)
    frame = pd.DataFrame(logits, columns=list("abc"))
    frame["label"] = np.array(list("abc"))[rng.multinomial(1, p).argmax(axis=1)]
    frame.to_csv("l.csv", index=False)
    frame.to_parquet("l.parquet")
    found = set()
    for given in ("l.csv", "l.parquet"):
        setrules(f"fit {given} --softmax --rule lac --coverage 0.9 --out rule.json")
        sizes = load_rule("rule.json").predict_set(logits).sum(axis=1)
        for new in ("l.csv", "l.parquet"):
            setrules(f"predict rule.json {new} --out sets.csv")
            found |= {tuple(pd.read_csv("sets.csv")["size"]), tuple(sizes)}
    assert len(found) == 1
