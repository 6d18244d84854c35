import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

POSTERIORS = "data/posteriors/vowel/nb/heldout.npz"
DRAW = "data/simulation/draws/0.npz"


def partial_files(project):
    return list(project.folder.rglob("*.part"))


def killed_while_writing(project, kill, command=None):
    """Run one job, hold it just before its file takes its final name, and call `kill` then."""
    hold = "while Path('hold').exists() and path.suffix == '.npz':"
    tell = "Path('held').write_text(f'{os.getpid()}.'); __import__('time').sleep(60)"
    project.edit("base/storage.py", "yield partial\n", f"yield partial\n        {hold} {tell}\n")
    (project.folder / "hold").touch()
    held = project.folder / "held"
    with subprocess.Popen(
        command or project.command(DRAW),
        cwd=project.folder,
        env=project.environment,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as snakemake:
        while not (held.exists() and held.read_text().endswith(".")):
            assert snakemake.poll() is None, snakemake.stderr.read()
            time.sleep(0.05)
        job = psutil.Process(int(held.read_text()[:-1]))
        kill(snakemake.pid, job.pid)
        output = snakemake.communicate(timeout=30)[1]
    (project.folder / "hold").unlink()
    with suppress(psutil.NoSuchProcess):
        assert job.status() == psutil.STATUS_ZOMBIE
    assert snakemake.returncode != 0
    assert partial_files(project)
    assert not (project.folder / DRAW).exists()
    return output, snakemake.returncode


def test_a_killed_job_says_so_and_leaves_nothing_that_counts_as_done(fresh):
    output, _ = killed_while_writing(fresh, lambda _, job: os.kill(job, signal.SIGKILL))
    for text in (output, fresh.read("logs/simulate/0.log")):
        assert "killed by signal 9" in text
        assert "Run again" in text


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT)],
    ids=["SIGTERM", "Ctrl-C"],
)
def test_an_interruption_ends_the_jobs_and_the_next_run_goes_on(fresh, send, number):
    command = [sys.executable, "-m", "setrules", "run", DRAW]
    output, status = killed_while_writing(fresh, lambda run, _: send(run, number), command)
    assert status == 128 + number
    assert output.splitlines()[-1].startswith("Interrupted. Run again")
    assert not re.search("fail|error", output, re.IGNORECASE), output
    assert fresh.run(DRAW).jobs == {"simulate/0"}
    assert not partial_files(fresh)


def test_a_killed_run_tells_the_way_on_and_then_finishes(fresh, base):
    killed_while_writing(fresh, lambda run, _: os.killpg(run, signal.SIGKILL))
    assert "--unlock" in fresh.run(DRAW, fails=True).output
    fresh.run("--unlock")
    fresh.run(DRAW)
    assert (fresh.folder / DRAW).read_bytes() == (base.folder / DRAW).read_bytes()
    assert not partial_files(fresh)


def test_a_full_disk_is_named_and_the_next_run_goes_on(project, base, can_unshare):
    folder = (project.folder / POSTERIORS).parent
    for path in folder.iterdir():
        path.unlink()
    if can_unshare("--mount", "mount", "-t", "tmpfs", "none", str(folder)):
        limit = ["unshare", "--map-root-user", "--mount", "bash", "-c"]
        limit += ['mount -t tmpfs -o size=40k none "$0" && touch "$0/other" && "$@"', str(folder)]
    else:
        limit = ["bash", "-c", 'ulimit -f 70 && "$@"', "bash"]
    run = project.execute([*limit, *project.command(POSTERIORS)], fails=True)
    assert "The disk is full" in run.output
    assert "Free some space and run again" in run.output
    assert project.run(POSTERIORS).jobs == {"train/vowel/nb"}
    assert (project.folder / POSTERIORS).read_bytes() == (base.folder / POSTERIORS).read_bytes()


def test_a_disk_that_is_full_from_the_start_is_named_too(fresh):
    command = ["bash", "-c", 'ulimit -f 32 && "$@"', "bash", *fresh.command()]
    assert "The disk is full" in fresh.execute(command, fails=True).output


def test_a_damaged_cached_file_is_named_and_rebuilt_once_it_is_deleted(project, base):
    target, cached = "data/constraints/vowel.json", project.folder / POSTERIORS
    cached.write_bytes(cached.read_bytes()[:1000])
    output = project.run(target, fails=True).output
    assert f"{POSTERIORS} is damaged" in output
    assert "Delete it and run again" in "".join(output.splitlines()[-6:])
    cached.unlink()
    project.run(target)
    assert project.read(target) == base.read(target)


CAUSES = {
    "404": "404",
    "html": "a web page",
    "checksum": "wrong checksum",
    "cut": "cut short",
    "stall": "stalled",
}


def test_failed_downloads_are_explained_and_picked_up_later(fresh, server):
    fresh.edit("study/datasets/download.py", "STALL_SECONDS = 15.0", "STALL_SECONDS = 1.0")
    fresh.edit("study/datasets/download.py", "RETRIES = 2", "RETRIES = 0")
    server.faults = {f"with_{fault}": fault for fault in CAUSES}
    broken = list(server.faults)
    for name in ["good", *broken]:
        fresh.publish(name, server.url)
    fresh.configure(datasets=["good", *broken], offline=False, mirror=None)

    notice = fresh.run("datasets").output.rpartition("Missing datasets")[2].splitlines()
    for fault, cause in CAUSES.items():
        (line,) = [line for line in notice if line.startswith(f"  with_{fault}: ")]
        assert cause in line
    files = [path for path in (fresh.folder / "data/raw").rglob("*") if path.is_file()]
    assert files == [fresh.folder / "data/raw/good/blobs.dat"]

    server.faults = {"good": "html"}
    run = fresh.run("datasets")
    assert run.jobs == {f"{step}/{name}" for step in ("fetch", "prepare") for name in broken}
    assert "Missing" not in run.output.replace("Missing output", "")

    download = files[0].read_bytes()
    fresh.run("data/sources/good.json", "--force")
    assert files[0].read_bytes() == download
    assert fresh.json("data/sources/good.json")["available"]


def test_strict_is_an_error_even_after_a_lenient_run(project):
    run = project.run("--config", "strict=true", fails=True)
    assert "Error: Cannot get zip.train.gz of usps" in run.output
    assert run.jobs == {"fetch/usps"}


def test_a_run_without_any_dataset_says_how_to_get_one(fresh):
    fresh.configure(datasets=["usps"])
    output = fresh.run("posteriors", fails=True).output
    assert "None of the datasets can be had" in output
    assert "To add usps" in output


def test_without_network_or_mirror_the_seven_embedded_datasets_remain(fresh, can_unshare):
    (fresh.folder / "config.yaml").unlink()
    if can_unshare("--net", "true"):
        command = ["unshare", "--map-root-user", "--net", *fresh.command("datasets")]
    else:
        command = fresh.command("datasets", "--config", "offline=true")
    output = fresh.execute(command).output
    others = [line for line in output.splitlines() if line and "Done in" not in line]
    assert others[-3] == "Missing datasets, left out: usps, mnist."
    assert (output.count("Missing datasets"), output.count("Could not get")) == (1, 0)
    assert len(list(fresh.folder.glob("data/prepared/*.npz"))) == 7


def test_the_report_names_the_missing_dataset_before_its_contents(base):
    page = base.read("reports/report.html")
    assert page.index("To add usps") < page.index("<nav")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("treshold: 5", "Did you mean 'thresholds'?"),
        ("seed: 1\nrules: [ha\n", "line 2"),
    ],
)
def test_bad_settings_stop_the_run_before_any_job(fresh, text, message):
    (fresh.folder / "config.yaml").write_text(f"{text}\noffline: true")
    run = fresh.run(fails=True)
    assert run.status == 2
    assert message in run.output
    assert not (fresh.folder / "data").exists()


def test_setrules_run_checks_a_config_file_before_snakemake_loads_it(fresh):
    (fresh.folder / "loop.yaml").write_text("simulation: &a {draws: *a}")
    command = [sys.executable, "-m", "setrules", "run", "--configfile", "loop.yaml"]
    run = fresh.execute(command, fails=True)
    assert run.status == 2
    assert "loop.yaml is nested more than 20 levels deep, or refers to itself" in run.output
