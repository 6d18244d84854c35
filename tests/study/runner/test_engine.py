"""Each name that the runner uses from within Snakemake, on a toy workflow."""

import json
import subprocess
import sys
import tarfile

import pytest

SNAKEFILE = """
import atexit, json, logging, pathlib, time
from setrules.study.runner.engine import Engine, Event, event_of, listen, terminal_handlers

engine = Engine(workflow)
engine.add_to_archive([pathlib.Path("extra.txt")])
seen = dict(
    events=[], terminals=len(terminal_handlers()), main=engine.is_main_process, dry=engine.is_dry,
    is_module=engine.is_module, display=engine.has_chosen_display, logs=str(engine.pathvar("logs")),
    has_prefix=engine.has_prefix, files=[x.name for x in engine.config_files],
    assignments=engine.config_assignments,
)

def names(jobs):
    return sorted(job.name for job in jobs)

def name_of(jobid):
    return next(job.name for job in engine.jobs() if job.jobid == jobid)

class Probe(logging.Handler):
    def emit(self, record):
        event = event_of(record)
        seen["events"].append(event.name)
        if event is Event.PLAN_IS_MADE:
            seen["had_limit"] = workflow.scheduler.job_rate_limiter is not None
            engine.drop_default_rate_limit()
            seen.update(
                jobs=names(engine.jobs()), due=names(engine.due_jobs()), touch=engine.only_touches,
                forced=names(engine.forced_jobs()), until=list(engine.until()),
                has_checkpoint=any(job.is_checkpoint for job in engine.jobs()),
                has_limit=workflow.scheduler.job_rate_limiter is not None,
            )
        elif event is Event.JOBS_START and "started" not in seen:
            time.sleep(0.2)
            seen["started"] = list(map(name_of, record.jobs))
            seen.update(waited=pathlib.Path("b").read_text() == "old")
        elif event is Event.JOB_FINISHED:
            seen["finished"] = name_of(record.job_id)
        elif event is Event.JOB_FAILED:
            seen["failed"] = [name_of(record.jobid), record.rule_msg, record.log]
            seen["still_due"] = names(engine.due_jobs())

    def close(self):
        if not exiting:
            pathlib.Path("seen.json").write_text(json.dumps(seen))

exiting = []
atexit.register(exiting.append, True)
listen(Probe())

rule c:
    input: "b"
    output: "c"
    log: "c.log"
    shell: "false"

rule b:
    input: "a"
    output: "b"
    shell: "echo new > b"

checkpoint a:
    output: "a"
    shell: "touch a"

engine.make_plain_rule(rules.a)
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "more.yaml").write_text("pathvars: {logs: elsewhere}")
    for name in ("a", "b", "c", "extra.txt"):
        (tmp_path / name).write_text("old")

    def run(*arguments):
        command = [sys.executable, "-m", "snakemake", "--cores", "1", *arguments]
        subprocess.run(command, cwd=tmp_path)
        return json.loads((tmp_path / "seen.json").read_text())

    return run


def test_the_events_and_the_plan_of_a_run(run):
    seen = run("c", "--forcerun", "b", "--configfile", "more.yaml", "--config", "seed=1")
    events = [name for name in seen.pop("events") if name != "OTHER"]
    assert events == [
        *("ROUTINE_NOTICE", "RUN_STARTS", "PLAN_IS_MADE"),
        *("JOBS_START", "JOB_FINISHED", "JOBS_START", "JOB_FAILED"),
    ]
    assert seen == {
        **{"terminals": 1, "main": True, "dry": False, "is_module": False, "display": False},
        **{"logs": "elsewhere", "files": ["more.yaml"], "assignments": ["seed=1"], "touch": False},
        "has_prefix": False,
        **{"jobs": ["a", "b", "c"], "due": ["b", "c"], "forced": ["b", "c"], "until": []},
        **{"had_limit": True, "has_limit": False, "has_checkpoint": False},
        **{"started": ["b"], "waited": True, "finished": "b", "still_due": ["c"]},
        "failed": ["c", None, ["c.log"]],
    }


def test_the_options_of_a_run(run):
    options = ["--forceall", "--printshellcmds", "--max-jobs-per-timespan", "50/1s"]
    seen = run(*options, "--until", "b")
    assert (seen["display"], seen["has_limit"], seen["until"]) == (True, True, ["b"])
    assert run("--touch", "--forceall")["touch"]


def test_a_dry_run_of_a_module_with_nothing_to_do(run, tmp_path):
    (tmp_path / "outer.smk").write_text(
        'module m:\n snakefile: "Snakefile"\n prefix: "."\nuse rule * from m\n'
    )
    seen = run("--snakefile", "outer.smk", "--dry-run", "c")
    assert (seen["dry"], seen["is_module"], seen["has_prefix"]) == (True, True, True)
    assert seen["terminals"] == 1
    assert "NOTHING_TO_DO" in seen["events"]


def test_an_archive_takes_further_files(run, tmp_path):
    run("--archive", "all.tar")
    with tarfile.open(tmp_path / "all.tar") as archive:
        assert "extra.txt" in archive.getnames()
