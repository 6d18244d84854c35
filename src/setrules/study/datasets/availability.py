"""Which of the datasets asked for can be had, and when to try again for the others."""

import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.datasets.missing import shown_reasons
from setrules.study.datasets.sources import SILENT_HOSTS, needs_fetch
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.recipes import Wildcards, job_folder, write_recipe
from setrules.study.runner.records import RECORD, read_record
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
        self._mute_hosts: dict[str, bool] = {}
        self._settled: set[str] = set()
        self._missing: dict[str, str] = {}
        if is_main_process:
            shutil.rmtree(SILENT_HOSTS, ignore_errors=True)

    def fetch_recipe(self, wildcards: Wildcards) -> str:
        return self._plan(wildcards.dataset)[0]

    def published(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self._settings.own_files]

    def datasets(self) -> list[str]:
        """The datasets that the studies share."""
        return self.among(self._settings.all_datasets, required=True)

    def among(self, names: Sequence[str], required: bool = False) -> list[str]:
        """Those that can be had. Snakemake calls again when their fetches are done."""
        unsettled = [name for name in self.published(names) if name not in self._settled]
        for name in unsettled:
            if self._plan(name)[1]:
                self._checkpoints.fetch.get(dataset=name)
        with stopping_on_faults():
            statuses = {name: read_json(_status(name)) for name in unsettled}
            missing = {name: s["reason"] for name, s in statuses.items() if not s["available"]}
            self._settled.update(unsettled)
            self._missing |= missing
            found = [name for name in names if name not in self._missing]
            if required and not found:
                raise InputError(f"None of the datasets can be had.{_reasons(self._missing)}")
        self._announce(missing)
        return found

    def announce_missing(self) -> None:
        self._announce(self._missing)

    def _announce(self, missing: dict[str, str]) -> None:
        if missing and self._is_main_process:
            names = ", ".join(missing)
            print(f"\nMissing datasets, left out: {names}.{_reasons(missing)}\n", file=sys.stderr)

    def _plan(self, name: str) -> tuple[str, bool]:
        """The recipe of a dataset's fetch, and whether it is still to be run.

        A fetch that stands keeps its recipe, even if `mirror`, `offline` or the code has changed.
        """
        if name not in self._recipes:
            with stopping_on_faults():
                record = read_record(job_folder("datasets.fetch", {"dataset": name}) / RECORD)
                if record and Path(record["recipe"]).exists() and self._stands(name):
                    self._recipes[name] = record["recipe"], False
                else:
                    self._recipes[name] = self._new_recipe(name, record), True
        return self._recipes[name]

    def _stands(self, name: str) -> bool:
        if not self._is_main_process:
            return True
        raw, settings = Path(RAW.format(dataset=name)), self._settings
        if needs_fetch(
            name, _status(name), raw, settings.mirror, settings.offline, self._mute_hosts
        ):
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


def _reasons(missing: dict[str, str]) -> str:
    return "".join(f"\n  {reason}" for reason in shown_reasons(missing))
