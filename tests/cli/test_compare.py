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
    outcome = setrules("compare p.csv --rules ha --out out")
    assert outcome.status == 2
    assert "No space left" in outcome.err
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {"curves.csv": "good"}


def test_a_constant_id_is_as_no_id(setrules, cases):
    constant, without = (
        setrules("compare", cases / f"reported/tidymodels-{name}-id.csv", "--label class --json")
        for name in ("constant", "without")
    )
    assert json.loads(constant.out) == json.loads(without.out)
