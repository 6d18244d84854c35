"""One real run on a small config. Each test changes its own copy of the results and the source."""

import fcntl
import hashlib
import json
import multiprocessing
import os
import re
import runpy
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import yaml

CHECKOUT = Path(__file__).parents[3]
SMALL = yaml.safe_load(Path(__file__).with_name("small.yaml").read_text())

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["snakemake.cli", "snakemake.workflow", "pandas"])


def blob_rows():
    labels = np.arange(90) % 3
    features = np.random.default_rng(0).normal(labels[:, None], 1, (90, 2))
    return "".join(f"{a:.3f} {b:.3f} {y}\n" for (a, b), y in zip(features, labels, strict=True))


# A dataset that the tests can serve, since the published files are not in the repository.
BLOBS = blob_rows().encode()


@dataclass
class Run:
    status: int
    output: str

    def checked(self, fails):
        assert bool(self.status) == fails, self.output
        assert "Traceback" not in self.output, self.output
        return self

    @property
    def jobs(self):
        """The jobs that ran or would run, by the names of their logs, such as train/vowel/nb."""
        planned = re.findall(r"^    log: logs/(.*)\.log$", self.output, re.MULTILINE)
        ended = re.findall(r"^\[\d+/\S+\] (.*): (?:Done in|Failed)", self.output, re.MULTILINE)
        return {*planned, *ended}

    @property
    def steps(self):
        return {job.split("/")[0] for job in self.jobs}


@dataclass
class Project:
    """A copy of the source, and a working folder beside it."""

    root: Path

    @property
    def folder(self):
        return self.root / "work"

    @property
    def package(self):
        return self.root / "source/src/setrules"

    @property
    def environment(self):
        return os.environ | {"PYTHONPATH": str(self.package.parent), "no_proxy": "127.0.0.1"}

    @property
    def options(self):
        return ["--cores", "2", "--snakefile", str(self.root / "source/Snakefile")]

    def command(self, *arguments):
        return [sys.executable, "-P", "-m", "snakemake", *self.options, *arguments]

    def execute(self, command, *, fails=False):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=900,
        )
        return Run(done.returncode, done.stdout).checked(fails)

    def run(self, *arguments, fails=False):
        terminal = self.root / "terminal.txt"
        request = ([*self.options, *arguments], self.folder, self.environment, terminal)
        script = str(Path(__file__).with_name("forked_snakemake.py"))
        process = FORKS.Process(target=runpy.run_path, args=(script, {"request": request}))
        process.start()
        process.join()
        return Run(process.exitcode, terminal.read_text("utf-8")).checked(fails)

    def plan(self, *arguments):
        return self.run("--dry-run", *arguments)

    @property
    def settings(self):
        return yaml.safe_load(self.read("config.yaml"))

    def configure(self, **changes):
        text = yaml.safe_dump(self.settings | changes, allow_unicode=True)
        (self.folder / "config.yaml").write_text(text, "utf-8")

    def edit(self, name, old, new):
        path = self.package / name
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")

    def append(self, name, text="\nEDITED = True\n"):
        with (self.package / name).open("a", encoding="utf-8") as file:
            file.write(text)

    def publish(self, name, url="http://127.0.0.1:9"):
        """Add the blobs to the catalogue under this name."""
        checksum = hashlib.sha256(BLOBS).hexdigest()
        self.append(
            "study/datasets/catalogue.toml",
            f'\n[{name}]\nurls = ["{url}/{name}/"]\ncredit = "Simulated."\nreader = "table"\n'
            f'files."blobs.dat" = "{checksum}"\n',
        )

    def read(self, name):
        return (self.folder / name).read_text("utf-8")

    def json(self, name):
        return json.loads(self.read(name))

    def full_output(self):
        """Snakemake's own account of the latest run."""
        return max(self.folder.glob(".snakemake/log/*.log")).read_text("utf-8")

    def tables(self):
        return {path.name: path.read_bytes() for path in self.folder.glob("reports/tables/*.csv")}


def new_project(root):
    project = Project(root)
    for name in ("src", "workflow", "profiles"):
        shutil.copytree(CHECKOUT / name, root / "source" / name)
    for name in ("Snakefile", "config.yaml"):
        shutil.copy2(CHECKOUT / name, root / "source")
    project.publish("blobs")
    (project.folder / "mirror/blobs").mkdir(parents=True)
    (project.folder / "mirror/blobs/blobs.dat").write_bytes(BLOBS)
    config = SMALL | {"datasets": ["vowel", "blobs", "usps"], "mirror": "mirror"}
    (project.folder / "config.yaml").write_text(yaml.safe_dump(config))
    return project


@pytest.fixture
def fresh(tmp_path):
    """A project that has not run yet, in a folder with an awkward name."""
    return new_project(tmp_path / "l'étude 1")


@pytest.fixture(scope="session")
def base(tmp_path_factory):
    """A finished project, for reading only. All of pytest-xdist's workers share it."""
    shared = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        shared = shared.parent
    root = shared / "base"
    with (shared / "base.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            new_project(root).run()
    assert (root / "work/reports/report.html").exists(), "the shared run failed"
    return Project(root)


@pytest.fixture
def project(base, tmp_path):
    """A copy of the finished project."""
    return Project(shutil.copytree(base.root, tmp_path / "copy"))


@pytest.fixture
def server():
    """Serves the blobs on loopback at /<dataset>/blobs.dat, but for the datasets in `faults`."""
    stopping = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            fault = http.faults.get(self.path.split("/")[1])
            page = b"<!DOCTYPE html><html>Please log in</html>"
            body = {"html": page, "checksum": BLOBS[:-2] + b"9\n"}.get(fault, BLOBS)
            self.send_response(404 if fault == "404" or "blobs.dat" not in self.path else 200)
            self.send_header("Content-Type", "text/html" if fault == "html" else "text/plain")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return fault, body

        def do_GET(self):
            fault, body = self.do_HEAD()
            self.wfile.write(body[:100] if fault in ("cut", "stall") else body)
            if fault == "stall":
                stopping.wait(30)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.faults = {}
        http.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.05,), daemon=True).start()
        yield http
        stopping.set()
        http.shutdown()


@pytest.fixture
def can_unshare():
    """Whether this machine lets a test make namespaces of its own."""

    def can(*options):
        command = ["unshare", "--map-root-user", *options]
        return bool(shutil.which("unshare")) and not subprocess.run(command).returncode

    return can
