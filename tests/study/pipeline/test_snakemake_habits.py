"""What a Snakemake user does out of habit."""

import re
import shutil
import tarfile
from pathlib import Path

import numpy as np

PICTURE = Path(__file__).parents[3] / "docs/figures/rules.svg"
RESULT = "results/net/external.json"
CONFIG = """
studies: [selection]
offline: true
datasets: []
rules: [mine.rule]
thresholds: 11
bootstrap: 20
custom_posteriors: {net: {path: net.csv}}
"""
RULE = """
from pathlib import Path

def rule(p):
    from helper import SCALE
    return SCALE * p[:, 1:] ** float(Path(__file__).with_name("power.txt").read_text())
"""


def write_own_study(folder):
    random = np.random.default_rng(0)
    rows = [[*random.dirichlet(1 + 5 * np.eye(3)[i % 3]), "abc"[i % 3]] for i in range(60)]
    lines = ["a,b,c,label", *(",".join(map(str, row)) for row in rows)]
    files = {"config.yaml": CONFIG, "mine.py": RULE, "helper.py": "SCALE = 1", "power.txt": "2"}
    for name, text in {**files, "net.csv": "\n".join(lines)}.items():
        (folder / name).write_text(text)


def test_an_archive_runs_to_the_same_result_in_another_directory_and_with_pathvars(fresh):
    write_own_study(fresh.folder)
    assert "has not run" in fresh.run("--archive", "../study.tar", fails=True).output
    fresh.run(f"data/{RESULT}")
    expected = fresh.read(f"data/{RESULT}")
    fresh.run("--archive", "../study.tar")
    shutil.rmtree(fresh.folder)
    with tarfile.open(fresh.root / "study.tar") as archive:
        archive.extractall(fresh.folder)

    apart = ["--directory", "runs/1", "--configfile", "config.yaml"]
    moved = ["--config", "pathvars={results: out, logs: all/logs}"]
    assert "evaluate/net/external" in fresh.run(f"out/{RESULT}", *apart, *moved).jobs
    assert fresh.read(f"runs/1/out/{RESULT}") == expected
    assert "Done in" in fresh.read("runs/1/all/logs/evaluate/net/external.log")
    assert "would lack" in fresh.run("--archive", "x.tar", *apart, fails=True).output


def test_until_says_why_it_cannot_work_before_the_datasets_are_fetched(fresh):
    fresh.configure(datasets=["blobs"])
    run = fresh.run("--until", "prepare", fails=True)
    assert (run.status, run.jobs) == (2, set())
    assert "`--until fetch` first" in run.output
    assert fresh.run("--until", "fetch").jobs == {"fetch/blobs"}
    assert fresh.run("--until", "prepare").jobs == {"prepare/blobs"}
    assert fresh.plan("posteriors", "--until", "train").jobs == {"train/blobs/lb", "train/blobs/nb"}


def test_the_manual_shows_the_rule_graph_of_a_fresh_folder(fresh):
    """After a change to the rules, docs/pipeline.md has the command that draws it again."""
    fresh.configure(
        studies=None,
        datasets=["vehicle"],
        benchmark={"datasets": ["vehicle", "yeast"]},
        pathvars={"results": "out", "reports": "paper", "logs": "all/logs"},
    )
    graph = fresh.run("write_report", "--rulegraph").output
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    picture = PICTURE.read_text("utf-8")
    drawn_names = dict(re.findall(r"<title>(\d+)</title>.*?>(\w+)</text>", picture, re.DOTALL))
    drawn = re.findall(r"<title>(\d+)&#45;&gt;(\d+)</title>", picture)
    assert {("fetch", "prepare"), ("train", "evaluate")} <= edges
    assert edges == {(drawn_names[a], drawn_names[b]) for a, b in drawn}


def test_the_linter_finds_only_that_the_rules_share_one_environment(fresh):
    titles = set(
        re.findall(r"^    \* (.*):$", fresh.run("--lint", fails=True).output, re.MULTILINE)
    )
    assert titles == {"Specify a conda environment or container for each rule."}


OUTER = """
module sets:
    snakefile: "../source/Snakefile"
    config: {{"datasets": ["vowel"], "offline": True}}
    {more}

use rule * from sets as sets_*

rule mine:
    input: "data/prepared/vowel.json"
    output: "mine.json"
    shell: "cp {{input}} {{output}}"
"""


def test_another_workflow_can_use_this_one_as_a_module(fresh):
    outer = fresh.folder / "outer.smk"
    outer.write_text(OUTER.format(more='prefix: "sets"'))
    assert "pathvars" in fresh.run("mine", "--snakefile", outer.name, fails=True).output
    outer.write_text(OUTER.format(more=""))
    output = fresh.run("mine", "sets_datasets", "--snakefile", outer.name).output
    assert "localrule mine" in output
    assert fresh.json("mine.json")["classes"] == 11
