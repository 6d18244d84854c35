"""Where a report came from: settings, versions, machine, code, data and tables."""

import hashlib
import importlib.util
import platform
import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from json import loads
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

FORMAT_VERSION = 2  # adds the machine, the user's code and files, and the tables

Recipe = Mapping[str, Any]


def provenance(
    settings: Mapping[str, Any],
    statuses: Iterable[Mapping[str, Any]],
    descriptions: Iterable[Mapping[str, Any]],
    recipes: Sequence[Recipe],
    tables: Iterable[Path] = (),
    opened: Iterable[str] = (),
) -> dict[str, Any]:
    """`recipes` are those of the report's jobs. The user's code read the files `opened`."""
    datasets = {
        status["dataset"]: {key: status[key] for key in ("available", "source", "files", "reason")}
        for status in statuses
    }
    for description in descriptions:
        name = description["dataset"]
        if name not in datasets:
            files = _own_files(name, recipes)
            datasets[name] = {"available": True, "source": "your file", "files": files}
        datasets[name]["sha256"] = description["sha256"]
    return {
        "format_version": FORMAT_VERSION,
        "commit": _commit(),
        "versions": _versions(recipes),
        "machine": _machine(),
        "own_code": {"modules": _own_modules(recipes), "files": _hashes(opened)},
        "datasets": datasets,
        "tables": {
            path.stem: {"sha256": sha256(path), "seed": settings["seed"]} for path in tables
        },
        "settings": settings,
    }


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _versions(recipes: Sequence[Recipe]) -> dict[str, str]:
    versions = {name: metadata.version(name) for name in ("setrules", "snakemake")}
    for recipe in recipes:
        versions |= recipe.get("libraries", {})
    versions["python"] = platform.python_version()
    return dict(sorted(versions.items()))


def _machine() -> dict[str, Any]:
    """The processor, and the code that BLAS and NumPy have chosen for it."""
    blas = {
        f"{library['internal_api']} {library['version']}, {library.get('architecture', 'default')}"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    }
    simd = np.show_config(mode="dicts")["SIMD Extensions"]
    return {
        "processor": _processor(),
        "blas": sorted(blas),
        "numpy_instructions": [*simd.get("baseline", []), *simd.get("found", [])],
    }


def _processor() -> str:
    """On Linux, `platform.processor` does not give the model."""
    with suppress(OSError):
        if model := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return model[1]
    return platform.processor() or platform.machine()


def _own_modules(recipes: Sequence[Recipe]) -> dict[str, str]:
    """The hash of each module of the user's that a job ran."""
    hashes = {}
    for module in sorted({name for recipe in recipes for name in recipe.get("code", {})}):
        if module.partition(".")[0] != "setrules":
            spec = importlib.util.find_spec(module)
            if spec and spec.origin:
                hashes[module] = sha256(Path(spec.origin))
    return hashes


def _own_files(dataset: str, recipes: Sequence[Recipe]) -> dict[str, str]:
    """The hash of each file that a user's dataset was read from."""
    own = [recipe for recipe in recipes if recipe["wildcards"].get("dataset") == dataset]
    return _hashes(name for recipe in own for name, _ in recipe.get("files", []))


def _hashes(names: Iterable[str]) -> dict[str, str]:
    return {name: sha256(Path(name)) for name in sorted(set(names)) if Path(name).is_file()}


def _commit() -> str | None:
    """The checkout's commit, with -dirty if it is edited, or the one that pip installed from."""
    checkout = Path(__file__).parents[4]
    if (checkout / ".git").exists():
        command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError, subprocess.CalledProcessError):
            return subprocess.check_output(command, cwd=checkout, text=True).strip()
    origin = loads(metadata.distribution("setrules").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id")
