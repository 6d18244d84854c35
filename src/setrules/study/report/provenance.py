"""Where a report came from: settings, versions, data and commit."""

import platform
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import metadata
from json import loads
from pathlib import Path
from typing import Any


def provenance(
    settings: Mapping[str, Any],
    statuses: Iterable[Mapping[str, Any]],
    descriptions: Iterable[Mapping[str, Any]],
    libraries: Mapping[str, str],
) -> dict[str, Any]:
    datasets = {
        status["dataset"]: {key: status[key] for key in ("available", "source", "files", "reason")}
        for status in statuses
    }
    for description in descriptions:
        own_file = {"available": True, "source": "your file"}
        datasets.setdefault(description["dataset"], own_file)["sha256"] = description["sha256"]
    own = {name: metadata.version(name) for name in ("setrules", "snakemake")}
    return {
        "format_version": 1,
        "commit": _commit(),
        "versions": dict(sorted({**libraries, **own, "python": platform.python_version()}.items())),
        "datasets": datasets,
        "settings": settings,
    }


def _commit() -> str | None:
    """The checkout's commit, with -dirty if it is edited, or the one that pip installed from."""
    checkout = Path(__file__).parents[4]
    if (checkout / ".git").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(command, cwd=checkout, text=True).strip()
    origin = loads(metadata.distribution("setrules").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
