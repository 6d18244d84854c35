import json

import pytest

from setrules.study.runner.terminal import Display, shortened


@pytest.fixture(autouse=True)
def logs_in_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SETRULES_FOLDERS", json.dumps({"logs": str(tmp_path)}))


def test_long_lists_of_files_are_cut_and_every_reason_stays():
    files = ", ".join(f"figures/{number}.png" for number in range(500))
    three = "figures/0.png, figures/1.png, figures/2.png and 497 more"
    reasons = "    reason: Missing output files: {0}; Updated input files: {0}; Code has changed"
    assert shortened(reasons.format(files)) == reasons.format(three)
    assert len(shortened("x" * 5000)) < 1000


def test_a_warning_of_many_jobs_is_shown_once_and_cannot_steer_the_terminal(tmp_path, capsys):
    display = Display(shows_progress=True)
    for name in "ab":
        log = tmp_path / f"{name}.log"
        log.write_text("2026-01-05 10:00:00 WARNING The class \x1b[2J is rare.\n")
        display.start(log)
        display.finish(log)
    assert capsys.readouterr().err.count(r"The class \x1b[2J is rare.") == 1


def test_a_failure_that_the_job_did_not_log_shows_the_last_lines_and_the_remark(tmp_path, capsys):
    log = tmp_path / "a.log"
    log.write_text("Illegal instruction\n")
    display = Display(shows_progress=False)
    display.fail(log, "SLURM status is: 'TIMEOUT'")
    display.close()
    assert capsys.readouterr().err.endswith("Illegal instruction\nSLURM status is: 'TIMEOUT'\n")
