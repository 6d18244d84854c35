"""Where a run writes, and where it finds the user's modules and files.

The Snakefile settles both, and its jobs inherit them through the environment.
"""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

# By the names of Snakemake's `pathvars`, which can move them.
DEFAULT_FOLDERS = {"results": "data", "resources": "data/raw", "reports": "reports", "logs": "logs"}


def folder(pathvar: str) -> Path:
    moved = json.loads(os.environ.get("SETRULES_FOLDERS", "{}"))
    return Path(moved.get(pathvar, DEFAULT_FOLDERS[pathvar]))


def set_folders(folders: Mapping[str, Path]) -> None:
    os.environ["SETRULES_FOLDERS"] = json.dumps({name: str(path) for name, path in folders.items()})


def own_folders() -> list[Path]:
    """The working folder, and then the folders of the config files."""
    beside_configs = json.loads(os.environ.get("SETRULES_OWN_FOLDERS", "[]"))
    return list(dict.fromkeys([Path.cwd(), *map(Path, beside_configs)]))


def set_own_folders(config_files: Iterable[Path]) -> None:
    """A later config file overrides an earlier one, so its folder is searched first."""
    folders = [str(path.resolve().parent) for path in config_files]
    os.environ["SETRULES_OWN_FOLDERS"] = json.dumps(folders[::-1])
    import_from_own_folders()


def import_from_own_folders() -> None:
    """Search them last, so that a user's module cannot hide a library.

    Snakemake puts the Snakefile's folder first, and would find another module than the jobs do.
    """
    folders = [str(path) for path in own_folders()]
    sys.path[:] = [entry for entry in sys.path if entry not in folders] + folders


def find_own(name: str) -> str:
    """A user's path as seen from the working folder. One that is found nowhere stays as it is."""
    if os.path.lexists(name):
        return name
    for own in own_folders():
        if os.path.lexists(own / name):
            return os.path.relpath(own / name)
    return name
