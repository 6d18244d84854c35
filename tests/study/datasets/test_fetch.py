"""Fetching from a loopback server that refuses HEAD, and can misbehave in every way."""

import gzip
import hashlib
import json
import logging
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest

from setrules.base.errors import InputError
from setrules.study.datasets import download, sources
from setrules.study.datasets.catalogue import CATALOGUE, Entry, sha256_of
from setrules.study.datasets.dataset import load_dataset
from setrules.study.datasets.steps import fetch, prepare

FILES = {"toy.trn": b"1 2 a\n3 4 b\n" * 400, "toy.tst.gz": gzip.compress(b"5 6 b\n", mtime=0)}
# Unix compress: a header, then the 9-bit codes of "a" and "b".
PACKED = b"\x1f\x9d\x90" + (ord("a") | ord("b") << 9).to_bytes(3, "little")
FAULTS = {
    "cut": "cut short",
    "dropped": "cut short",
    "stalled": "stalled",
    "silent": "did not answer",
    "404": "404 Not Found",
    "503": "503 Service Unavailable",
    "html": "web page",
    "altered": "wrong checksum",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(f"{self.command} {self.path}")
        body = FILES.get(self.path.rpartition("/")[2], PACKED)
        faults = self.server.faults.get(self.path)
        fault = faults.pop(0) if isinstance(faults, list) and faults else faults
        if fault == "silent":
            self.server.closing.wait()
        if fault == "slow":
            self.server.closing.wait(0.3)
        if fault in ("dropped", "silent"):
            return
        body = {"html": b"\n<!DOCTYPE html><p>Log in", "altered": body[::-1]}.get(fault or "", body)
        if fault == "packs on request" and "gzip" in self.headers["Accept-Encoding"]:
            body, fault = gzip.compress(body), "encoding"
        self.send_response(int(fault) if fault in ("404", "429", "503") else 200)
        if fault == "429":
            self.send_header("Retry-After", self.server.retry_after)
        self.send_header("Content-Type", "text/html" if fault == "html" else "text/plain")
        self.send_header("Content-Length", str(len(body)))
        if fault == "encoding":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[:5] if fault in ("cut", "stalled") else body)
        if fault == "stalled":
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """Upstream of the dataset `toy` at /up, and a mirror at any other path."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.faults, server.closing = [], {}, threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}"
    train, test = ({name: hashlib.sha256(body).hexdigest()} for name, body in FILES.items())
    entry = Entry("toy", [f"{server.url}/up/"], "", "table", train, test)
    monkeypatch.setitem(CATALOGUE, "toy", entry)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=lambda _: None))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def closed_url():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


class Run:
    def __init__(self, folder):
        self.folder, self.raw, self.status = folder, folder / "raw", folder / "status.json"

    def fetch(self, dataset="toy", mirror=None, offline=False, strict=False):
        settings = {"mirror": mirror, "offline": offline, "strict": strict}
        fetch.main(dataset=dataset, raw=self.raw, status=self.status, **settings)
        return json.loads(self.status.read_text())

    def needs_fetch(self, dataset="toy", mirror=None, offline=False):
        """As the next run asks."""
        shutil.rmtree(sources.SILENT_HOSTS, ignore_errors=True)
        return sources.needs_fetch(dataset, self.status, self.raw, mirror, offline, {})

    def prepare(self, dataset="toy"):
        outputs = {"prepared": self.folder / "d.npz", "description": self.folder / "d.json"}
        prepare.main(dataset=dataset, raw=self.raw, status=self.status, **outputs)
        return load_dataset(outputs["prepared"]), json.loads(outputs["description"].read_text())

    def raw_files(self):
        return {path.name: path.read_bytes() for path in self.raw.glob("*")}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Run(tmp_path)


def fill(folder, files=FILES):
    folder.mkdir(parents=True, exist_ok=True)
    for name, body in files.items():
        (folder / name).write_bytes(body)


def test_one_catalogue_entry_takes_a_dataset_from_upstream_to_arrays(server, run):
    status = run.fetch()
    assert (status["available"], status["source"], status["reason"]) == (True, "upstream", None)
    assert status["files"] == CATALOGUE["toy"].checksums
    assert run.raw_files() == FILES
    dataset, description = run.prepare()
    assert dataset.features[dataset.is_test].tolist() == [[5, 6]]
    assert [description[key] for key in ("training", "testing", "classes")] == [800, 1, 2]
    assert description["sha256"] == sha256_of(run.folder / "d.npz")


def test_good_raw_files_come_first(server, run):
    fill(run.raw)
    assert run.fetch(mirror=server.url)["source"] == "raw"
    assert server.requests == []


@pytest.mark.parametrize("form", ["folder", "file URL", "URL"])
def test_the_mirror_comes_before_upstream(server, run, form):
    folder = run.folder / "a mirror é"
    fill(folder / "toy")
    mirror = {"folder": str(folder), "file URL": folder.as_uri(), "URL": f"{server.url}/m/"}[form]
    assert run.fetch(mirror=mirror)["source"] == "mirror"
    assert run.raw_files() == FILES
    assert not any("/up/" in request for request in server.requests)


def test_a_fall_back_logs_why_and_shows_no_password(server, run, caplog):
    caplog.set_level(logging.INFO)
    server.faults["/m/toy/toy.trn"] = "404"
    status = run.fetch(mirror=server.url.replace("//", "//me:secret@") + "/m")
    assert status["source"] == "upstream+mirror"
    assert "404 Not Found" in caplog.text
    assert "secret" not in caplog.text


def test_a_bad_file_in_a_mirror_folder_is_not_copied(server, run):
    fill(run.folder / "mirror" / "toy", {"toy.trn": b"other"})
    status = run.fetch(mirror=str(run.folder / "mirror"), offline=True)
    assert "wrong checksum" in status["reason"]
    assert run.raw_files() == {}
    assert not run.needs_fetch(mirror=str(run.folder / "mirror"), offline=True)


def test_offline_contacts_no_upstream_host(server, run):
    status = run.fetch(offline=True)
    assert (status["available"], status["source"], status["files"]) == (False, None, {})
    assert "without `offline`" in status["reason"]
    assert not run.needs_fetch(offline=True)
    assert server.requests == []
    with pytest.raises(InputError, match="To add toy"):
        run.prepare()


@pytest.mark.parametrize(("fault", "cause"), FAULTS.items())
def test_a_fault_names_its_cause_and_keeps_only_good_files(server, run, monkeypatch, fault, cause):
    fill(run.raw, {"toy.trn": FILES["toy.trn"]})
    server.faults["/up/toy.tst.gz"] = fault
    with monkeypatch.context() as patch:
        if fault in ("stalled", "silent"):
            patch.setattr(download, "STALL_SECONDS", 0.1)
        status = run.fetch()
    assert not status["available"]
    for expected in (cause, "toy.tst.gz", str(run.raw), "`mirror`"):
        assert expected in status["reason"]
    assert run.raw_files() == {"toy.trn": FILES["toy.trn"]}
    server.faults.clear()
    assert run.needs_fetch()
    assert run.fetch()["source"] == "raw+upstream"


def test_passing_faults_are_retried_and_a_404_is_not(server, run):
    server.faults = {"/up/toy.trn": ["cut", "503"], "/up/toy.tst.gz": "404"}
    run.fetch()
    assert server.requests == ["GET /up/toy.trn"] * 3 + ["GET /up/toy.tst.gz"]
    assert run.raw_files() == {"toy.trn": FILES["toy.trn"]}


@pytest.fixture
def pauses(monkeypatch):
    seconds = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.mark.parametrize(
    ("header", "expected"),
    [("60", [60, 60]), ("Wed, 21 Oct 2015 07:28:00 GMT", []), ("soon", [])],
)
def test_a_busy_server_gets_the_pause_that_it_asks_for(server, run, pauses, header, expected):
    server.retry_after = header
    server.faults["/up/toy.trn"] = ["429", "429"]
    assert run.fetch()["available"]
    assert pauses == expected


@pytest.mark.parametrize(("dataset", "header"), [("toy", "3600"), ("dna", "60")])
def test_a_pause_that_is_too_long_or_needless_ends_the_tries(server, run, pauses, dataset, header):
    server.retry_after = header
    server.faults = dict.fromkeys(["/toy/toy.trn", "/dna/dna.scale"], "429")
    assert run.fetch(dataset, server.url, offline=True)["source"] != "mirror"
    assert (pauses, len(server.requests)) == ([], 1)


def test_a_copy_under_another_name_is_the_second_source(server, run, monkeypatch):
    files = {"old-name.trn": CATALOGUE["toy"].files["toy.trn"]}
    entry = Entry("toy", [server.url], "", "table", files, copy_url=f"{server.url}/new/toy.trn")
    monkeypatch.setitem(CATALOGUE, "toy", entry)
    server.faults["/old-name.trn"] = "404"
    assert run.fetch()["source"] == "upstream"
    assert run.raw_files() == {"old-name.trn": FILES["toy.trn"]}


def test_an_unreachable_host_is_tried_once(server, run, closed_url, caplog):
    caplog.set_level(logging.INFO)
    assert run.fetch(mirror=closed_url)["source"] == "upstream"
    assert caplog.text.count("cannot be reached") == 1


def test_strict_makes_a_missing_dataset_an_error(server, run):
    server.faults["/up/toy.trn"] = "404"
    with pytest.raises(InputError, match=r"404 Not Found.*To add toy"):
        run.fetch(strict=True)
    assert not run.status.exists()


def test_a_damaged_raw_file_is_noticed_and_replaced_only_by_a_good_one(server, run):
    run.fetch()
    assert not run.needs_fetch()
    (run.raw / "toy.trn").write_bytes(b"1 2")
    assert run.needs_fetch()
    with pytest.raises(InputError, match=r"toy\.trn has changed"):
        run.prepare()
    assert "toy.trn is damaged" in run.fetch(offline=True)["reason"]
    assert run.raw_files() == FILES | {"toy.trn": b"1 2"}
    assert run.fetch()["available"]
    assert run.raw_files() == FILES | {"toy.trn.changed-1": b"1 2"}


def test_each_edit_of_a_raw_file_is_kept_and_named(server, run, caplog):
    for edit in (b"first", b"second"):
        fill(run.raw, {"toy.trn": edit})
        run.fetch()
    kept = {"toy.trn.changed-1": b"first", "toy.trn.changed-2": b"second"}
    assert run.raw_files() == FILES | kept
    assert "It is kept as toy.trn.changed-2" in caplog.text


@pytest.mark.parametrize("from_folder", [False, True])
def test_a_failed_write_is_an_error_and_leaves_no_partial_file(server, run, from_folder):
    fill(run.raw, {"toy.tst.gz": FILES["toy.tst.gz"]})
    fill(run.folder / "mirror" / "toy")
    # A limit on the size of files makes a write fail half-way, as a full disk does.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(InputError, match=r"Cannot store toy.*File too large.*Free some space"):
            run.fetch(mirror=str(run.folder / "mirror") if from_folder else None)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert run.raw_files() == {"toy.tst.gz": FILES["toy.tst.gz"]}
    assert not run.status.exists()


def test_the_embedded_copy_is_the_last_resort(server, run, monkeypatch, closed_url, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setitem(CATALOGUE, "vowel", replace(CATALOGUE["vowel"], urls=[closed_url]))
    assert run.fetch("vowel", strict=True)["source"] == "embedded"
    assert "cannot be reached" in caplog.text
    assert {record.levelname for record in caplog.records} == {"INFO"}
    assert not run.needs_fetch("vowel")
    assert run.prepare("vowel")[1]["testing"] == 462


def test_a_missing_dataset_is_picked_up_from_a_folder(server, run):
    run.fetch(offline=True)
    fill(run.folder / "mirror" / "toy")
    assert run.needs_fetch(mirror=str(run.folder / "mirror"), offline=True)
    fill(run.raw, {"toy.trn": FILES["toy.trn"]})
    assert not run.needs_fetch(offline=True)
    fill(run.raw)
    assert run.needs_fetch(offline=True)


@pytest.mark.parametrize("fault", ["404", "html", "dropped"])
def test_a_probe_is_not_taken_in_by_a_faulty_host(server, run, monkeypatch, fault):
    run.fetch(offline=True)
    monkeypatch.setattr(sources, "PROBE_SECONDS", 0.3)
    server.faults["/up/toy.trn"] = fault
    assert not run.needs_fetch()


def test_an_available_dataset_needs_no_request_until_something_changes(server, run, monkeypatch):
    assert run.needs_fetch()
    run.fetch()
    server.requests.clear()
    os.utime(run.raw / "toy.trn")
    monkeypatch.setitem(CATALOGUE, "toy", replace(CATALOGUE["toy"], credit="Someone else."))
    assert not run.needs_fetch(mirror=server.url)
    assert server.requests == []
    with monkeypatch.context() as patch:
        patch.setitem(CATALOGUE, "toy", replace(CATALOGUE["toy"], components=1))
        assert run.needs_fetch()
    (run.raw / "toy.trn").unlink()
    assert run.needs_fetch()


@pytest.mark.parametrize("fault", ["encoding", "packs on request"])
def test_a_gz_file_arrives_as_published_whatever_the_server_says_of_it(server, run, fault):
    server.faults["/up/toy.tst.gz"] = fault
    assert run.fetch()["available"]
    assert run.raw_files() == FILES


def test_a_server_slower_than_the_probe_is_tried_again(server, run, monkeypatch):
    run.fetch(offline=True)
    monkeypatch.setattr(sources, "PROBE_SECONDS", 0.6)
    server.faults["/up/toy.trn"] = "slow"
    assert run.needs_fetch()
    assert run.fetch()["available"]


def test_a_name_lookup_that_hangs_does_not_hold_up_the_probe(server, run, monkeypatch):
    def lookup(*_):
        server.closing.wait()
        raise socket.gaierror

    run.fetch(offline=True)
    monkeypatch.setattr(sources, "PROBE_SECONDS", 0.1)
    monkeypatch.setattr(socket, "getaddrinfo", lookup)
    assert not run.needs_fetch()


def test_a_hanging_host_is_waited_for_once_and_briefly_if_there_is_a_copy(server, run, monkeypatch):
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.1)
    server.faults = {"/m/dna/dna.scale": "silent", "/m/toy/toy.trn": "slow"}
    found = [run.fetch(name, f"{server.url}/m", offline=True) for name in ("dna", "vowel", "toy")]
    assert [status["source"] for status in found] == ["embedded", "embedded", "mirror"]
    assert [request.split("/")[2] for request in server.requests] == ["dna", "toy", "toy"]


def test_a_download_that_stalls_is_not_tried_again_if_there_is_a_copy(server, run, monkeypatch):
    monkeypatch.setattr(download, "CONNECT_SECONDS", 0.1)
    server.faults["/dna/dna.scale"] = "stalled"
    assert run.fetch("dna", server.url, offline=True)["source"] == "embedded"
    assert len(server.requests) == 1


@pytest.mark.parametrize("mirror", ["http://[1", "http://a..b"])
def test_a_mirror_that_is_no_address_is_a_fault_of_that_source(server, run, mirror):
    status = run.fetch(mirror=mirror, offline=True)
    assert not status["available"]
    assert "checksum" not in status["reason"]
    assert not run.needs_fetch(mirror=mirror, offline=True)


def test_a_compressed_file_is_checked_after_unpacking(server, run, monkeypatch):
    files = {"toy.Z": hashlib.sha256(b"ab").hexdigest()}
    monkeypatch.setitem(CATALOGUE, "toy", Entry("toy", [server.url], "", "table", files))
    for end in range(len(PACKED)):
        fill(run.folder / "mirror" / "toy", {"toy.Z": PACKED[:end]})
        assert "wrong checksum" in run.fetch(mirror="mirror", offline=True)["reason"]
        assert run.raw_files() == {}
    fill(run.raw, {"toy.Z": PACKED[:-1]})
    assert run.fetch()["source"] == "upstream"
    assert run.raw_files() == {"toy.Z": PACKED, "toy.Z.changed-1": PACKED[:-1]}


def test_the_check_at_parse_time_imports_no_heavy_library():
    code = "import sys, setrules.study.datasets.sources\n"
    code += "print({'numpy', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_file_may_lie_in_a_subfolder(server, run, monkeypatch):
    files = {f"{net}/toy.trn": CATALOGUE["toy"].files["toy.trn"] for net in "ab"}
    monkeypatch.setitem(CATALOGUE, "toy", Entry("toy", [server.url], "", "table", files))
    assert run.fetch()["files"] == files
    assert (run.raw / "b/toy.trn").read_bytes() == FILES["toy.trn"]
    assert not run.needs_fetch()
    assert run.fetch()["source"] == "raw"


@pytest.mark.parametrize(
    ("fault", "probes", "tries"), [("silent", 1, 1), ("stalled", 5, 6), ("503", 5, 6)]
)
def test_a_dead_host_is_not_waited_for_with_every_dataset(
    server, run, monkeypatch, fault, probes, tries
):
    monkeypatch.setattr(download, "STALL_SECONDS", 0.1)
    monkeypatch.setattr(sources, "PROBE_SECONDS", 0.6)
    server.faults["/up/toy.trn"], mute_hosts = fault, {}
    runs = {name: Run(run.folder / name) for name in "abcde"}
    for name, own in runs.items():
        monkeypatch.setitem(CATALOGUE, name, replace(CATALOGUE["toy"], name=name))
        assert not own.fetch(name)["available"]
    assert len(server.requests) == tries
    for name, own in runs.items():
        sources.needs_fetch(name, own.status, own.raw, None, False, mute_hosts)
    assert len(server.requests) == tries + probes
