"""No command loses a file of the user's, or writes a result that reads back as something else."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from setrules.base.tables import read_table, write_table

FIT = "fit p.csv --rule ha --threshold 0.2"
COMMANDS = {
    f"{FIT} --out out/a --report out/b": ["a", "b"],
    "predict rule.json p.csv --out out/a": ["a"],
    "check rule.json p.csv --out out": ["report.html", "check.json"],
    "compare p.csv --rules ha --replicates 100 --out out": [
        "report.html",
        "curves.png",
        "curves.pdf",
        "curves.csv",
        "comparison.json",
    ],
    "rank scores.csv --out out": [
        "critical-difference.png",
        "critical-difference.pdf",
        "ranks.csv",
        "friedman.csv",
        "pairs.csv",
    ],
}


@pytest.fixture(autouse=True)
def frame(setrules, posteriors):
    frame = posteriors(n=60)
    setrules(f"{FIT} --out rule.json")
    Path("scores.csv").write_text("dataset,a,b\nx,1,2\ny,2,1\n")
    Path("out").mkdir()
    return frame


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command.split()[0])
def test_only_an_earlier_output_is_replaced_unasked_and_it_keeps_its_mode(setrules, command):
    paths = [Path("out", name) for name in COMMANDS[command]]
    for path in paths:
        path.write_text("mine")
        refused = setrules(command)
        assert (refused.status, path.read_text()) == (2, "mine")
        assert "--force" in refused.err
        path.unlink()
    for path in paths:
        path.write_text("mine")
        path.chmod(0o640)
    assert setrules(command, "--force").status == 0
    assert setrules(command).status == 0
    assert sorted(Path("out").iterdir()) == sorted(paths)
    assert all(path.stat().st_size > 4 for path in paths)
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o640}


def test_an_empty_file_is_replaced_but_not_another_commands_output(setrules):
    Path("sets.csv").touch()
    assert setrules("predict rule.json p.csv --out sets.csv").status == 0
    assert setrules(f"{FIT} --out sets.csv").status == 2
    setrules("check rule.json p.csv --out out")
    assert setrules("compare p.csv --out out").status == 2
    assert setrules(f"{FIT} --out rule.json --report out/report.html").status == 2


def test_data_that_ends_in_size_and_set_is_not_taken_for_sets(setrules):
    Path("mine.csv").write_text("image,size,set\na.png,1,train\nb.png,512,test\n")
    assert setrules("predict rule.json p.csv --out mine.csv").status == 2


@pytest.mark.parametrize("command", [FIT, "predict rule.json p.csv"])
def test_an_input_is_kept_by_any_path_even_with_force(setrules, command):
    before = Path("p.csv").read_bytes()
    assert "is an input" in setrules(command, "--out nodir/../p.csv --force").err
    assert Path("p.csv").read_bytes() == before
    assert not Path("nodir").exists()


def test_line_breaks_in_cells_are_quoted(setrules, frame):
    notes = ["a\r=1+1", 'b"\r\nc', "d\ne"] * 20
    frame.assign(note=notes).to_parquet("notes.parquet")
    setrules("predict rule.json notes.parquet --out sets.csv")
    with Path("sets.csv").open(newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == notes
    write_table(Path("table.csv"), pd.DataFrame({"method": notes}))
    assert read_table(Path("table.csv"))["method"].tolist() == notes
    assert Path("table.csv").read_bytes().startswith(b"method\n")


CHATTY = """
import os
print("imported")
def phi(p):
    print("called")
    os.write(1, b"compiled")
    return p[:, 1:]
"""


def test_what_an_own_rule_prints_goes_to_standard_error(setrules):
    Path("chatty.py").write_text(CHATTY)
    fit = "fit p.csv --rule chatty.phi --threshold 0.2 --out own.json --json"
    done = subprocess.run(
        [sys.executable, "-m", "setrules", *fit.split()], capture_output=True, text=True, check=True
    )
    assert json.loads(done.stdout)["threshold"] == 0.2
    assert all(word in done.stderr for word in ("imported", "called", "compiled"))
    assert setrules("predict own.json p.csv --allow-import").out.startswith("id,label,size,set\n")
    assert json.loads(setrules("check own.json p.csv --allow-import --json").out)
    assert json.loads(setrules("compare p.csv --rules chatty.phi --json").out)
