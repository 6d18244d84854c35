import json
import os
from pathlib import Path

import pytest

from setrules.base.errors import InputError
from setrules.base.storage import write_text
from setrules.study.runner.clean import clean
from setrules.study.runner.logs import log_error
from setrules.study.runner.ownership import noting_outputs, refuse_foreign, written_files
from setrules.study.runner.recipes import write_recipe

JOB = Path("data/jobs/report")
PAGE, TABLE, LOG = Path("reports/report.html"), Path("reports/old.tex"), Path("logs/report.log")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(*paths):
    refuse_foreign(paths, written_files())


def run_job(*outputs):
    with noting_outputs(JOB, outputs):
        for output in outputs:
            write_text(output, "ours")


def files():
    return {path for path in Path().rglob("*") if path.is_file()}


def test_a_file_is_known_from_the_moment_that_it_has_its_name():
    with noting_outputs(JOB, [PAGE, TABLE]):
        write_text(PAGE, "ours")
        check(PAGE, TABLE)  # what the next run finds if the job is killed here
        TABLE.write_text("mine")
        with pytest.raises(InputError, match=r"old\.tex was not written by any job"):
            check(PAGE, TABLE)


def test_an_output_that_is_written_in_place_is_known_once_the_job_ends():
    with noting_outputs(JOB, [Path("plain.csv")]):
        Path("plain.csv").write_text("ours")
    check(Path("plain.csv"))


def test_content_decides_and_dates_do_not():
    run_job(PAGE)
    os.utime(PAGE, (1e9, 1e9))
    check(PAGE)
    PAGE.write_text("mine")
    os.utime(PAGE, (1e9, 1e9))
    with pytest.raises(InputError, match=r"report\.html is damaged, or was edited or replaced"):
        check(PAGE)


@pytest.mark.parametrize("path", [PAGE, LOG, JOB / "usage.json", JOB / "written.json"], ids=str)
@pytest.mark.parametrize(
    "make",
    [
        lambda path: path.write_text('{"outputs": []}'),
        lambda path: path.write_bytes(b"2026-01-05 10:00:00 Started training.\n\xff"),
        lambda path: path.symlink_to("elsewhere"),
        Path.mkdir,
    ],
    ids=["json", "text", "link", "folder"],
)
def test_anything_else_in_a_jobs_place_is_refused_and_outlives_clean(path, make):
    path.parent.mkdir(parents=True)
    make(path)
    with pytest.raises(InputError, match=path.name):
        check(path)
    clean()
    assert os.path.lexists(path)


def test_the_log_of_a_job_that_never_got_to_start_is_ours():
    write_text(LOG, "")
    check(LOG)
    log_error(LOG, "The job was killed.")
    check(LOG)


def test_a_long_list_is_cut_and_names_its_folders():
    paths = [Path(f"{folder}/{n}.png") for folder in ("figures", "reports") for n in range(30)]
    for path in paths:
        write_text(path, "mine")
    with pytest.raises(InputError, match="40 more, in figures/, reports/"):
        check(*paths)


def test_clean_deletes_outputs_of_earlier_settings_and_keeps_a_replaced_one(capsys):
    run_job(PAGE, TABLE)
    run_job(PAGE)
    write_recipe("report.report", {}, {})
    write_text(Path("reports/.old.tex.77.part"), "left by a killed job")
    own = {PAGE, JOB / "recipe-cake.json"}
    for path in own:
        path.write_text("mine")
    clean()
    assert files() == own
    assert "Kept reports/report.html" in capsys.readouterr().err


def test_a_result_that_no_list_of_hashes_names_is_refused_and_outlives_clean():
    write_text(PAGE, "ours or the user's")
    write_text(JOB / "usage.json", json.dumps({"format_version": 1, "outputs": [str(PAGE)]}))
    with pytest.raises(InputError, match=PAGE.name):
        check(PAGE)
    clean()
    assert files() == {PAGE}
