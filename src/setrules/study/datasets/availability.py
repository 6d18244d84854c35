"""Which of the datasets asked for can be had, and when to try again for the others."""

import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.datasets.catalogue import CATALOGUE
from setrules.study.datasets.missing import missing_and_why
from setrules.study.datasets.sources import SILENT_HOSTS, needs_fetch
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.folders import folder
from setrules.study.runner.options import asks_for_rule_graph
from setrules.study.runner.recipes import Wildcards, job_folder, write_recipe
from setrules.study.runner.records import RECORD, read_record
from setrules.study.settings import Settings


def raw_folder(dataset: str) -> Path:
    return folder("resources") / dataset


def _status(dataset: str) -> Path:
    return folder("results") / "sources" / f"{dataset}.json"


class _Fetch(NamedTuple):
    recipe: str
    is_due: bool


class Availability:
    """Each question about a dataset is settled once in a run, and only if a target raises it.

    `checkpoints` is Snakemake's. A job on a cluster reads the Snakefile again, but only the main
    process decides what to fetch.
    """

    def __init__(self, settings: Settings, checkpoints: Any, is_main_process: bool) -> None:
        self._settings = settings
        self._checkpoints = checkpoints
        self._is_main_process = is_main_process
        self._fetches: dict[str, _Fetch] = {}
        self._mute_hosts: dict[str, bool] = {}
        self._asked: set[str] = set()
        self._statuses: dict[str, dict[str, Any]] = {}
        if is_main_process:
            shutil.rmtree(SILENT_HOSTS, ignore_errors=True)

    def fetch_recipe(self, wildcards: Wildcards) -> str:
        return self._plan(wildcards.dataset).recipe

    def published(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if name not in self._settings.own_files]

    def datasets(self) -> list[str]:
        """The datasets that the studies share."""
        return self.among(self._settings.all_datasets, required=True)

    def among(self, names: Sequence[str], required: bool = False) -> list[str]:
        """Those that can be had. Snakemake calls again when their fetches are done."""
        if asks_for_rule_graph():  # which would otherwise end at the fetches
            return list(names)
        unsettled = [name for name in self.published(names) if name not in self._statuses]
        self._asked.update(unsettled)
        for name in unsettled:
            if self._plan(name).is_due:
                self._checkpoints.fetch.get(dataset=name)
        with stopping_on_faults():
            self._statuses |= {name: read_json(_status(name)) for name in unsettled}
            missing = self._missing()
            found = [name for name in names if name not in missing]
            if required and not found:
                raise InputError(f"None of the datasets can be had. {self.notice()}")
        return found

    def is_undecided(self) -> bool:
        """Whether some jobs cannot be planned until a fetch is done."""
        return not self._asked <= self._statuses.keys()

    def notice(self) -> str:
        """What to say of the missing datasets, or nothing if there are none."""
        missing = self._missing()
        if not missing:
            return ""
        first = next(iter(missing))
        return (
            f"{missing_and_why(missing)}\n"
            f"  To add {first}, put its files into {raw_folder(first)}, set `mirror`, or go "
            f"online. {_status(first)} has the details."
        )

    def _missing(self) -> dict[str, dict[str, Any]]:
        """The status of each missing dataset, in the order of the catalogue."""
        settled = {name: self._statuses[name] for name in CATALOGUE if name in self._statuses}
        return {name: status for name, status in settled.items() if not status["available"]}

    def _plan(self, name: str) -> _Fetch:
        """A fetch that stands keeps its recipe, even if `mirror`, `offline` or the code changed."""
        if name not in self._fetches:
            with stopping_on_faults():
                record = read_record(job_folder("datasets.fetch", {"dataset": name}) / RECORD)
                if record and Path(record["recipe"]).exists() and self._stands(name):
                    self._fetches[name] = _Fetch(record["recipe"], is_due=False)
                else:
                    self._fetches[name] = _Fetch(self._new_recipe(name, record), is_due=True)
        return self._fetches[name]

    def _stands(self, name: str) -> bool:
        if not self._is_main_process:
            return True
        raw = raw_folder(name)
        settings = self._settings
        if needs_fetch(
            name, _status(name), raw, settings.mirror, settings.offline, self._mute_hosts
        ):
            return False
        # Under `strict` an earlier failure does not count: the fetch tries again, or stops the run.
        return not settings.strict or read_json(_status(name))["available"]

    def _new_recipe(self, name: str, last_fetch: dict[str, Any] | None) -> str:
        arguments = self._settings.model_dump(include={"mirror", "offline", "strict"})
        content = {
            "arguments": {"raw": str(raw_folder(name)), **arguments},
            "version": last_fetch and last_fetch["recipe"],  # so that it differs from that one
        }
        return write_recipe("datasets.fetch", {"dataset": name}, content)
