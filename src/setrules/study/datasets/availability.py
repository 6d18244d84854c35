"""Which of the datasets asked for can be had, and when to try again for the others."""

import shutil
import sys
from pathlib import Path
from typing import Any

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.datasets.catalogue import CATALOGUE
from setrules.study.datasets.sources import SILENT_HOSTS, needs_fetch
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.recipes import Wildcards, job_folder, write_recipe
from setrules.study.runner.records import FORMAT_VERSION, RECORD, read_record
from setrules.study.settings import Settings

RAW = "data/raw/{dataset}"
STATUS = "data/sources/{dataset}.json"


class Availability:
    """Each question about a dataset is settled once in a run, and only if a target raises it.

    `checkpoints` is Snakemake's. A job on a cluster reads the Snakefile again, but only the main
    process decides what to fetch.
    """

    def __init__(self, settings: Settings, checkpoints: Any, is_main_process: bool) -> None:
        self._settings = settings
        self._checkpoints = checkpoints
        self._is_main_process = is_main_process
        self._recipes: dict[str, tuple[str, bool]] = {}
        self._missing: dict[str, str] | None = None
        self.published = [name for name in settings.datasets if name in CATALOGUE]
        if is_main_process:
            shutil.rmtree(SILENT_HOSTS, ignore_errors=True)

    def fetch_recipe(self, wildcards: Wildcards) -> str:
        return self._plan(wildcards.dataset)[0]

    def datasets(self) -> list[str]:
        """The datasets of this run. Snakemake calls again when the fetches are done."""
        if self._missing is None:
            for name in self.published:
                if self._plan(name)[1]:
                    self._checkpoints.fetch.get(dataset=name)
            with stopping_on_faults():
                statuses = {name: read_json(_status(name)) for name in self.published}
                missing = {name: s["reason"] for name, s in statuses.items() if not s["available"]}
                self._missing = missing
                if len(missing) == len(self._settings.all_datasets):
                    raise InputError(f"None of the datasets can be had.{self._reasons()}")
            self.announce_missing()
        return [name for name in self._settings.all_datasets if name not in self._missing]

    def announce_missing(self) -> None:
        if self._missing and self._is_main_process:
            names = ", ".join(self._missing)
            print(f"\nMissing datasets, left out: {names}.{self._reasons()}\n", file=sys.stderr)

    def _reasons(self) -> str:
        return "".join(f"\n  {reason}" for reason in (self._missing or {}).values())

    def _plan(self, name: str) -> tuple[str, bool]:
        """The recipe of a dataset's fetch, and whether it is still to be run.

        A fetch that stands keeps its recipe, even if `mirror`, `offline` or the code has changed.
        """
        if name not in self._recipes:
            with stopping_on_faults():
                record = read_record(job_folder("datasets.fetch", {"dataset": name}) / RECORD)
                # The runner cannot follow a recipe of release 1, should the job be forced.
                is_current = record and record["format_version"] == FORMAT_VERSION
                if record and is_current and Path(record["recipe"]).exists() and self._stands(name):
                    self._recipes[name] = record["recipe"], False
                else:
                    self._recipes[name] = self._new_recipe(name, record), True
        return self._recipes[name]

    def _stands(self, name: str) -> bool:
        if not self._is_main_process:
            return True
        raw, settings = Path(RAW.format(dataset=name)), self._settings
        if needs_fetch(name, _status(name), raw, settings.mirror, settings.offline):
            return False
        # Under `strict` an earlier failure does not count: the fetch tries again, or stops the run.
        return not settings.strict or read_json(_status(name))["available"]

    def _new_recipe(self, name: str, last_fetch: dict[str, Any] | None) -> str:
        arguments = self._settings.model_dump(include={"mirror", "offline", "strict"})
        content = {
            "arguments": {"raw": RAW.format(dataset=name), **arguments},
            "version": last_fetch and last_fetch["recipe"],  # so that it differs from that one
        }
        return write_recipe("datasets.fetch", {"dataset": name}, content)


def _status(name: str) -> Path:
    return Path(STATUS.format(dataset=name))
