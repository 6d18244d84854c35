import csv
import hashlib
import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import setrules


def job_blocks(terminal):
    """What Snakemake prints about each job that has outputs."""
    blocks = re.split(r"^(?:local)?(?:rule|checkpoint) \w+:$", terminal, flags=re.MULTILINE)
    return [block for block in blocks if "\n    output: " in block]


def memory_of_jobs(project):
    """The measured peak and the declared MB of each job in the latest run, by its log."""
    found = {}
    for block in job_blocks(project.full_output()):
        log = re.search(r"^    log: (.*)", block, re.M)[1]
        peak = re.search(r"Done in .* with (\d+) MB at most", project.read(log))[1]
        found[log] = int(peak), int(re.search(r"mem_mb=(\d+)", block)[1])
    return found


def test_the_run_leaves_the_promised_files(base):
    for name in ("datasets", "nauc", "friedman", "simulation", "claims"):
        assert len(base.read(f"reports/tables/{name}.csv").splitlines()) > 1
    assert base.json("reports/provenance.json")["settings"]["thresholds"] == 11
    figures = list(base.folder.glob("figures/**/*.png"))
    assert len(figures) > 20
    assert all(figure.with_suffix(".pdf").exists() for figure in figures)


def test_the_provenance_has_the_machine_and_each_tables_hash_and_seed(base):
    provenance = base.json("reports/provenance.json")
    assert provenance["machine"]["processor"] and provenance["machine"]["numpy_instructions"]
    assert provenance["tables"] == {
        Path(name).stem: {"sha256": hashlib.sha256(content).hexdigest(), "seed": 0}
        for name, content in base.tables().items()
    }


def test_a_run_with_settings_of_its_own_claims_no_agreement(base):
    assert "published results" not in base.read("reports/summary.txt")
    assert "Nothing can be compared with the published results." in base.read("reports/report.html")


def test_cached_posteriors_are_plain_arrays_with_a_public_loader(base):
    path = base.folder / "data/posteriors/vowel/nb/heldout.npz"
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    posteriors = setrules.load_posteriors(path)
    assert arrays["format_version"] == 1
    assert posteriors.classes == tuple(arrays["classes"])
    assert posteriors.probabilities.shape == (462, 11)
    assert np.array_equal(posteriors.probabilities, arrays["probabilities"])


def test_every_job_has_a_log_threads_memory_and_a_record_of_its_usage(base):
    blocks = job_blocks(base.full_output())
    records = list(base.folder.glob("data/jobs/**/usage.json"))
    assert len(blocks) == len(records) > 20
    assert all(peak < declared for peak, declared in memory_of_jobs(base).values())
    for record in map(base.json, records):
        assert min(record["wall_seconds"], record["cpu_seconds"], record["peak_mb"]) > 0


def test_declared_memory_grows_with_a_users_input_and_covers_the_peak(fresh):
    labels = np.arange(200_000) % 4
    p = (np.random.default_rng(0).dirichlet(np.ones(4), len(labels)) * 3 + np.eye(4)[labels]) / 4
    np.savez(fresh.folder / "long.npz", probabilities=p, labels=labels)
    fresh.configure(
        datasets=[],
        rules=["ha"],
        custom_posteriors={"long": {"path": "long.npz"}},
        benchmark={"repeats": 1, "more_rules": []},
    )
    fresh.run("data/results/long/external.json", "data/benchmark/trials/long.json")
    jobs = {Path(log).parts[1]: memory for log, memory in memory_of_jobs(fresh).items()}
    assert all(peak < declared for peak, declared in jobs.values())
    # Without rows, the first declares 700 MB and the others 500.
    expected = {
        "prepare_posteriors": 820,
        "train": 645,
        "learn": 1719,
        "evaluate": 1719,
        "compete": 557,
    }
    assert {step: jobs[step][1] for step in jobs} == pytest.approx(expected, rel=0.02)


def test_training_logs_its_progress(base):
    assert len(base.read("logs/train/blobs/nb.log").splitlines()) > 3


def test_the_report_shows_time_and_memory_for_each_stage(base):
    page = base.read("reports/report.html")
    table = next(t for t in page.split("<table")[1:] if "memory" in t.split("</table>")[0].lower())
    for stage in ("prepare", "train", "evaluate", "simulate"):
        assert stage in table


def test_long_jobs_start_first(project):
    project.configure(classifiers=["nb", "svm"], seed=1)
    priority = {}
    for block in job_blocks(project.plan().output):
        job = re.findall(r"log: logs/(.*)\.log", block)[0]
        priority[job] = int((re.findall(r"priority: (\d+)", block) or [0])[0])
    assert priority["train/vowel/svm"] > priority["train/vowel/nb"] > priority["simulate/0"]


def test_a_named_target_runs_one_study_or_stage(project):
    project.configure(seed=1)
    assert project.plan("posteriors").steps == {"train"}
    assert project.plan("constraints").steps == {
        *("train", "constrain", "constraint_tables", "constraint_figures")
    }
    selection = project.plan("selection").steps
    assert {"train", "evaluate", "tabulate", "illustrate"} <= selection
    assert not selection & {"simulate", "constrain", "report"}


def test_setrules_run_reads_the_folders_config_and_the_simulation_needs_no_dataset(fresh):
    fresh.configure(studies=["simulation"])
    run = fresh.execute([sys.executable, "-m", "setrules", "run"])
    assert {step for step in run.steps if not step.startswith("simulat")} == {"report"}
    assert {"simulate/0", "simulate/1"} == {job for job in run.jobs if "simulate/" in job}
    assert sorted(path.name for path in fresh.folder.glob("data/*")) == ["jobs", "simulation"]
    assert "theory" in {
        row["method"]
        for row in csv.DictReader(fresh.read("reports/tables/simulation.csv").splitlines())
    }


def test_clean_keeps_downloads_and_the_users_own_files(project):
    own = {"data/README.md", "data/posteriors/mine.csv", "figures/mine.png", "logs/mine.log"}
    own |= {"logs/train/events.out", "logs/train.log", "data/jobs/ads.csv", "reports/latex/my.tex"}
    own |= {"reports/report.html", "logs/report.log", "data/prepared/vowel.npz"}
    for name in own:
        (project.folder / name).write_text("mine")
    assert (project.folder / ".snakemake/kept/evaluate/vowel/nb.npz").exists()
    project.run("clean")
    left = {
        path.relative_to(project.folder).as_posix()
        for folder in ("data", "figures", "reports", "logs")
        for path in (project.folder / folder).rglob("*")
        if path.is_file()
    }
    assert left == {*own, "data/raw/blobs/blobs.dat"}
    assert not (project.folder / ".snakemake/kept").exists()


def test_snakemakes_own_report_holds_the_figures_with_their_captions(project):
    project.run("--report", "snakemake.zip")
    with zipfile.ZipFile(project.folder / "snakemake.zip") as archive:
        names = archive.namelist()
        page = archive.read("snakemake/report.html").decode()
    assert any(name.endswith("/figure1_partition.png") for name in names)
    assert "The densities with the first draw" in page
    assert "figures/coverage/vowel/nb.png" in page
    assert "system-message" not in page


def test_no_job_warns(base):
    logs = list(base.folder.glob("logs/**/*.log"))
    assert logs and not [log for log in logs if "Warning:" in log.read_text("utf-8")]


def test_the_scheduler_wakes_only_when_a_job_ends(fresh):
    run = fresh.run("simulation", "--verbose")
    assert 0 < run.output.count("Resources before job selection") <= len(run.jobs) + 1


def test_tables_keep_their_public_columns(base):
    public = json.loads((Path(__file__).parents[2] / "promises/release_1/columns.json").read_text())
    for name, columns in public.items():
        header = base.read(f"reports/tables/{name}").partition("\n")[0]
        assert set(columns.split(",")) <= set(header.split(",")), name
