"""Every name that the runner uses from within Snakemake, whose minor version is pinned for them.

Snakemake has no public way to see the plan of a run. tests/study/runner/test_engine.py checks each
of these on a toy workflow, so that a new version cannot change one unnoticed.
"""

import logging
from collections.abc import Iterable
from enum import Enum, auto
from pathlib import Path
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

Job = Any  # Snakemake's


class Event(Enum):
    """What one of Snakemake's log records announces."""

    ROUTINE_NOTICE = auto()
    RUN_STARTS = auto()
    PLAN_IS_MADE = auto()
    NOTHING_TO_DO = auto()
    JOBS_START = auto()  # the record has their ids in `jobs`
    JOB_FINISHED = auto()  # `job_id`
    JOB_FAILED = auto()  # `jobid`, `rule_msg` and `log`
    OTHER = auto()


_EVENTS: dict[Any, Event] = {
    LogEvent.WORKFLOW_STARTED: Event.RUN_STARTS,
    LogEvent.RUN_INFO: Event.PLAN_IS_MADE,
    LogEvent.JOB_STARTED: Event.JOBS_START,
    LogEvent.JOB_FINISHED: Event.JOB_FINISHED,
    LogEvent.JOB_ERROR: Event.JOB_FAILED,
}
_DISPLAY_OPTIONS = ("verbose", "printshellcmds", "debug_dag", "quiet", "log_handler_settings")
_DEFAULT_RATE = (100, 1)  # jobs, and seconds


def event_of(record: logging.LogRecord) -> Event:
    if record.msg == NOTHING_TO_BE_DONE_MSG:
        return Event.NOTHING_TO_DO
    if str(record.msg).startswith("Assuming unrestricted shared filesystem"):
        return Event.ROUTINE_NOTICE
    return _EVENTS.get(getattr(record, "event", None), Event.OTHER)


def listen(handler: logging.Handler) -> None:
    """Snakemake waits for such a handler, unlike for a logger plugin, and closes it last of all."""
    logger.addHandler(handler)


def terminal_handlers() -> list[logging.Handler]:
    streams = [x for x in logger.handlers if isinstance(x, logging.StreamHandler)]
    return [x for x in streams if not isinstance(x, logging.FileHandler)]


class Engine:
    """Snakemake's `workflow` object. Make this while the main Snakefile of setrules is read."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.is_main_process: bool = workflow.is_main_process  # and not a job on a cluster
        self.is_module: bool = len(workflow.included_stack) > 1
        self.has_prefix = bool(workflow.modifier.path_modifier.prefix)
        self.is_dry: bool = workflow.output_settings.dryrun
        self.has_chosen_display = any(
            getattr(workflow.output_settings, option) for option in _DISPLAY_OPTIONS
        )
        self.config_files = [Path(path) for path in workflow.overwrite_configfiles]
        self.config_assignments: list[str] = list(workflow.config_settings.config_args)

    def pathvar(self, name: str) -> Path:
        return Path(self._workflow.pathvars.apply(f"<{name}>"))

    def add_to_archive(self, paths: Iterable[Path]) -> None:
        """--archive packs every config file, whatever the target is and whatever jobs are known."""
        self._workflow.configfiles.extend(paths)

    def make_plain_rule(self, checkpoint: Any) -> None:
        checkpoint.rule.is_checkpoint = False

    # The rest can be asked once the plan is made.

    @property
    def only_touches(self) -> bool:
        return bool(self._workflow.touch)

    def jobs(self) -> list[Job]:
        """The jobs that the targets need, whether they are due or not."""
        return list(self._workflow.dag.jobs)

    def due_jobs(self) -> set[Job]:
        """Those that are running or still have to."""
        return set(self._workflow.dag.needrun_jobs())

    def forced_jobs(self) -> set[Job]:
        """Those that the user forces, and all that follow them."""
        dag = self._workflow.dag
        forced = [job for job in dag.jobs if dag.reason(job).forced]
        return set(dag.bfs(dag.depending, *forced))

    def until(self) -> set[str]:
        """The rules and files that --until names."""
        return set(self._workflow.dag_settings.until)

    def drop_default_rate_limit(self) -> None:
        """For its sake each local job leaves a timer that ticks every second: half a core in all.

        No option turns the limit off, and local jobs never start as fast as it allows.
        """
        scheduler = self._workflow.scheduler
        limiter = scheduler.job_rate_limiter
        is_default = limiter and (limiter.max_jobs, limiter.timespan) == _DEFAULT_RATE
        if is_default and self._workflow.local_exec:
            scheduler.job_rate_limiter = None
