import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from setrules.cli import compare_files
from tests.scoring import RULES


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize("name", ["clean", "spreadsheet", "percent", "indexed", "one-based"])
def test_ordinary_files_give_the_clean_result(setrules, cases, name):
    outcome = setrules("compare --json --rules ha", cases / f"{name}.csv")
    result = strict_json(outcome.out)
    assert (result["rows"], len(result["classes"]), result["accuracy"]) == (5, 3, 0.4)
    assert result["rules"]["ha"]["nauc"] == pytest.approx(47 / 60)
    assert result["rules"]["ha"]["nauc_threshold"] == pytest.approx(0.3)
    assert ("percentages" in outcome.err) == (name == "percent")


@pytest.mark.parametrize(
    "name, cause", [("blank-cell", "cat"), ("unknown-label", "dog"), ("logits", "--softmax")]
)
def test_ambiguous_files_are_refused(setrules, cases, name, cause):
    outcome = setrules("compare", cases / f"{name}.csv")
    assert outcome.status == 2
    assert cause in outcome.err


@pytest.mark.parametrize("name, options", [("rounded", ""), ("logits", "--softmax")])
def test_every_rule_runs_on_a_tiny_file_and_json_has_no_nan(setrules, cases, name, options):
    outcome = setrules("compare --json --coverage 0.5,0.9", options, cases / f"{name}.csv")
    rules = strict_json(outcome.out)["rules"]
    assert list(rules) == list(RULES)
    assert all({"nauc", "nauc_grid", "nauc_threshold"} <= rule.keys() for rule in rules.values())
    assert "needs at least 9 calibration rows" in outcome.err


def test_the_terminal_shows_each_distinct_rule_once_and_the_verdict(setrules, posteriors):
    posteriors()
    command = "compare p.csv --rules topk,cr,aps,u65 --coverage 0.9,0.9999 --replicates 200"
    result, lines = strict_json(setrules(command, "--json").out), setrules(command).out.splitlines()
    table = [line.split() for line in lines[6:8]]
    assert [row[:2] for row in table] == [
        [name, f"{100 * result['rules'][name]['nauc']:.1f}"] for name in ("cr", "topk")
    ]
    assert "aps is another name for cr, and is ranked once." in lines
    assert lines[-1].startswith("cr is the best")


def test_out_writes_curves_and_a_page_in_which_names_stay_text(setrules, posteriors):
    posteriors(classes=("<script>x</script>", "$a$ [red]"))
    result = strict_json(setrules("compare p.csv --json --out new/out --rules ha,lac,u65").out)
    folder = Path("new/out")
    assert strict_json((folder / "comparison.json").read_text()) == result
    assert (folder / "curves.pdf").read_bytes().startswith(b"%PDF")
    ha = pd.read_csv(folder / "curves.csv").query("rule == 'ha'")
    area = (np.trapezoid(ha.coverage, ha.mean_size) - result["accuracy"]) / (1 - result["accuracy"])
    assert area == pytest.approx(result["rules"]["ha"]["nauc"])
    page = (folder / "report.html").read_text()
    assert "&lt;script&gt;x" in page
    assert "<script" not in page
    assert "://" not in page


def test_a_failure_while_writing_leaves_the_last_report_whole(setrules, posteriors, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    posteriors()
    Path("out").mkdir()
    Path("out/curves.csv").write_text("good")
    monkeypatch.setattr(compare_files, "write_text", full_disk)
    outcome = setrules("compare p.csv --rules ha --out out --force")
    assert outcome.status == 2
    assert "No space left" in outcome.err
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"curves.csv": "good"}


def test_a_constant_id_is_as_no_id(setrules, cases):
    constant, without = (
        setrules("compare", cases / f"reported/tidymodels-{name}-id.csv", "--label class --json")
        for name in ("constant", "without")
    )
    assert json.loads(constant.out) == json.loads(without.out)


def test_groups_and_subgroups_come_from_columns(setrules, posteriors):
    posteriors().assign(who=np.arange(400) // 2, site=["x", "y"] * 200).to_csv("p.csv", index=False)
    out = setrules("compare p.csv --rules ha,topk --coverage 0.9 --group who --by site").out
    assert out.startswith("400 rows in 200 groups, 3 classes")
    assert "subgroup" in out
    assert max(len(line) for line in out.splitlines() if line.startswith("─")) <= 80


def test_one_row_is_one_row_and_errors_name_the_file(setrules, posteriors):
    posteriors(n=1)
    assert setrules("compare p.csv --rules ha").out.startswith("1 row, ")
    assert "on p.csv. The mean size must be" in setrules("compare p.csv --mean-size 9").err


def test_several_files_are_several_models(setrules, posteriors):
    frame = posteriors("good.csv")
    poor = frame.assign(**frame[["owl", "cat", "ant"]][::-1].reset_index(drop=True))
    poor.iloc[:, ::-1].drop(columns="id").to_csv("poor.csv", index=False)
    command = "compare poor.csv good.csv --rules ha,topk --coverage 0.9,0.9999 --out out"
    assert "poor.csv" in setrules(command).err
    outcome = setrules(command, "--force")
    assert outcome.out.splitlines()[-1].startswith("good is the best")
    result = strict_json(Path("out/comparison.json").read_text())
    assert (result["best_model"]["name"], list(result["models"])) == ("good", ["poor", "good"])
    assert set(pd.read_csv("out/curves.csv").model) == {"poor", "good"}
    assert "good: ha" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda x: x[:-1], "a.csv has 400 rows, and b.csv has 399"),
        (lambda x: x[::-1], "ids differ in 400 rows: data row 1 has the id '00000' in a.csv"),
        (lambda x: x[::-1].drop(columns="id"), "labels differ"),
        (lambda x: x.assign(bee=0.0), "b.csv has 'bee', and a.csv does not"),
    ],
)
def test_files_with_other_rows_are_refused(setrules, posteriors, change, cause):
    change(posteriors("a.csv")).to_csv("b.csv", index=False)
    outcome = setrules("compare a.csv b.csv")
    assert outcome.status == 2
    assert cause in outcome.err
