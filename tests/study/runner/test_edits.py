"""Jobs that run a user's code, started as the workflow starts them but without Snakemake."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from snakemake.shell import shell

from setrules.study.runner import commands, fingerprint, recipes

STEP = """
import importlib
from pathlib import Path

def main(*, rules, result, kept):
    def apply(name):
        return importlib.import_module(name).rule()
    values = [kept.value(lambda: apply(name), name, code=name) for name in rules]
    result.write_text(" ".join(values))
"""
READS = "def rule():\n    print(file=open('notes.txt', 'a'))\n    return open('weights.txt').read()"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(recipes, "step_module", lambda name: "own_step")
    Path("logs").mkdir()
    Path("own_step.py").write_text(STEP)
    Path("reads.py").write_text(READS)
    Path("plain.py").write_text("def rule():\n    return 'plain'")
    Path("weights.txt").write_text("one")


def plan(*rules, watch=()):
    """The job's recipe, as a new run makes it."""
    for value in vars(fingerprint).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()
    return recipes.step("own.job", parts={"rules": list(rules)}, code=rules, watch=watch)({})


def run(recipe):
    """The job's result, or its log if it fails."""
    done = subprocess.run(
        [sys.executable, "-B", "-P", "-m", "setrules.study.runner", "logs/job.log"],
        input=json.dumps({"inputs": {"recipe": recipe}, "outputs": {"result": "result.txt"}}),
        text=True,
    )
    return Path("logs/job.log" if done.returncode else "result.txt").read_text()


def test_an_edit_to_a_file_that_a_rule_reads_reruns_it_and_nothing_else_does():
    first = plan("reads")
    assert run(first) == "one"
    Path("notes.txt").write_text("The rule only writes this.")
    Path("reads.py").write_text(f"# A comment.\n{READS}")
    assert plan("reads") == first
    Path("weights.txt").write_text("two")
    second = plan("reads")
    assert second != first
    assert run(second) == "two"
    assert plan("reads") == second


def test_a_part_that_was_set_aside_is_not_reused_after_an_edit():
    assert run(plan("reads", "plain")) == "one plain"
    assert run(plan("plain")) == "plain"
    Path("weights.txt").write_text("two")
    assert run(plan("reads", "plain")) == "two plain"


def test_a_file_that_is_edited_during_a_run_and_restored_reruns_the_job():
    recipe = plan("reads")
    Path("weights.txt").write_text("two")
    assert run(recipe) == "two"
    Path("weights.txt").write_text("one")
    assert plan("reads") != recipe


def test_a_module_that_is_imported_by_a_computed_name_counts_as_a_file():
    Path("computes.py").write_text("rule = __import__('pla' + 'in').rule")
    recipe = plan("computes")
    assert run(recipe) == "plain"
    Path("plain.py").write_text("def rule():\n    return 'edited'")
    assert run(plan("computes")) == "edited"


@pytest.mark.parametrize("name", ["plain.py", "weights.txt"])
def test_a_job_refuses_code_or_data_that_is_not_its_recipes(name):
    recipe = plan("plain", watch=["weights.txt"])
    Path(name).write_text("def rule():\n    return 'edited'")
    assert f"{name} has changed since the run began" in run(recipe)
    assert not Path("result.txt").exists()


def test_an_edit_after_the_job_has_started_is_seen_at_the_import():
    Path("edits.py").write_text("def rule():\n    open('plain.py', 'a').write('\\nx = 1')")
    assert "plain.py has changed since the run began" in run(plan("edits", "plain"))


def test_a_job_takes_more_files_than_fit_into_one_argument():
    many = [f"data/results/dataset-{number}/classifier.json" for number in range(5000)]
    named = {"recipe": plan("plain"), "results": many}
    params = commands.files(None, named, {"result": "result.txt"})
    shell(commands.RUN_STEP, params=params, log="logs/job.log")
    assert Path("result.txt").read_text() == "plain"
