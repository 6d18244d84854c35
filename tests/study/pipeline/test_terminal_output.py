import os
import pty
import re
import subprocess
from contextlib import suppress


def test_a_pipe_gets_a_line_for_each_job_and_at_last_the_report(base):
    output = (base.root / "terminal.txt").read_text("utf-8")
    counts = re.findall(r"^\[(\d+)/(\d+|\?)\] .*: Done in", output, re.MULTILINE)
    jobs = len(list(base.folder.glob("data/jobs/**/usage.json")))
    assert [int(done) for done, _ in counts] == list(range(1, jobs + 1))
    assert {total for _, total in counts} == {"?", str(jobs)}
    before, _, last = output.rpartition(f"The report: {base.folder.resolve()}/reports/report.html")
    assert last.strip() == base.read("reports/summary.txt").strip()
    assert before.count("Missing datasets") == 1
    assert max(map(len, output.splitlines())) < 1000


def test_a_run_with_nothing_to_do_ends_with_the_results_too(project):
    output = project.run().output
    assert "The report: " in output
    assert output.rstrip().endswith(project.read("reports/summary.txt").rstrip())


def test_touch_says_that_no_job_ran(project):
    output = project.run("data/simulation/draws/0.npz", "--touch", "--force").output
    assert "Done in" not in output
    assert output.splitlines()[-1].startswith("No job ran.")


def test_a_dry_run_says_why_in_short_lines(project):
    project.configure(seed=1)
    output = project.plan().output
    assert "reason: Updated input files: data/jobs/train/" in output
    assert max(map(len, output.splitlines())) < 1000
    assert "The report:" not in output


def test_a_terminal_gets_one_bar_whose_total_never_changes(fresh):
    fresh.configure(datasets=["vowel", "blobs"])
    ours, theirs = pty.openpty()
    environment = fresh.environment | {"TERM": "xterm", "COLUMNS": "100"}
    command = fresh.command("datasets")
    with subprocess.Popen(command, cwd=fresh.folder, env=environment, stderr=theirs) as run:
        os.close(theirs)
        screen = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                screen += chunk
    text = re.sub(r"\x1b\[[\d;?]*\w", "", screen.decode())
    assert run.returncode == 0, text
    counts = re.findall(r"(\d+)/(\d+|\?) jobs", text)
    assert counts == sorted(counts, key=lambda count: (count[0], count[1] != "?"))
    assert {total for _, total in counts} == {"?", "4"}
    assert counts[-1] == ("4", "4")
    left_on_screen = [line.rpartition("\r")[2] for line in text.split("\r\n")]
    assert sum(" jobs" in line for line in left_on_screen) == 1
