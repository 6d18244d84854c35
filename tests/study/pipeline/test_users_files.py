"""A run stops before it touches or uses a file that none of its jobs wrote."""

import shutil


def plant(project, *names):
    for name in names:
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_text("mine")


def test_a_first_run_names_every_file_in_its_way_and_runs_no_job(fresh):
    own = ["reports/report.html", "logs/report.log", "data/sources/vowel.json"]
    own += ["figures/paper2/figure1_partition.pdf", "data/jobs/report/usage.json"]
    plant(fresh, *own)
    run = fresh.run(fails=True)
    assert (run.status, run.jobs) == (2, set())
    assert "move them away" in run.output
    for name in own:
        assert f"{name} was not written by any job" in run.output
        assert fresh.read(name) == "mine"


def test_a_file_of_a_job_that_a_checkpoint_adds_is_safe_too(fresh):
    plant(fresh, "data/prepared/vowel.npz")
    run = fresh.run("datasets", fails=True)
    assert (run.status, run.steps) == (2, {"fetch"})
    assert "data/prepared/vowel.npz was not written by any job" in run.output
    assert fresh.read("data/prepared/vowel.npz") == "mine"


def test_a_replaced_result_is_not_taken_as_finished_even_without_snakemakes_records(project):
    shutil.rmtree(project.folder / ".snakemake")
    plant(project, "reports/report.html")
    output = project.run(fails=True).output
    assert "this file" in output
    assert "reports/report.html is damaged, or was edited or replaced" in output
    assert "The report:" not in output


def test_deleting_by_name_is_refused(fresh):
    plant(fresh, "reports/report.html")
    run = fresh.run("--delete-all", fails=True)
    assert run.status == 2
    assert "`clean`" in run.output
    assert fresh.read("reports/report.html") == "mine"
