"""Following a run from Snakemake's main process, to guard the user's files and show progress.

Snakemake's `onstart` is skipped when there is nothing to do, and comes before the jobs that a
checkpoint adds. Its log events have neither gap, so the supervisor is a handler of those.
"""

import logging
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any, Protocol

from setrules.base.errors import InputError
from setrules.base.wording import printable
from setrules.study.runner.engine import Engine, Event, event_of, listen, terminal_handlers
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.folders import folder
from setrules.study.runner.guard import Guard, log_of, steps_of
from setrules.study.runner.interruption import Interruption
from setrules.study.runner.logs import messages
from setrules.study.runner.options import asks_to_stop_early, refuse_deleting_by_name
from setrules.study.runner.terminal import Display, ShortLines, say


class Datasets(Protocol):
    """What the supervisor asks about the run's datasets."""

    def is_undecided(self) -> bool: ...

    def notice(self) -> str: ...


class Supervisor(logging.Handler):
    """A run that includes the report ends with the report's path and the text of its summary.

    Snakemake keeps its own display if the user chose one, or if this is another workflow's module.
    """

    def __init__(self, engine: Engine, datasets: Datasets) -> None:
        super().__init__()
        self._engine = engine
        self._datasets = datasets
        self._guard = Guard(engine)
        self._interruption = Interruption()
        self._is_brief = not engine.has_chosen_display and not engine.is_module
        self._display = Display(shows_progress=self._is_brief and not engine.is_dry)

        self._logs: dict[int, Path] = {}  # of the jobs that have started, by their ids
        self._held_errors: list[str] = []
        self._replaces_output = False
        self._is_approved = False
        self._has_failed_job = False
        self._has_explained_failure = False
        self._is_closed = False

    def attach(self) -> None:
        """Start to follow the run. A job on a cluster reads the Snakefile too, and needs none."""
        if not self._engine.is_main_process:
            return
        with stopping_on_faults():
            refuse_deleting_by_name()
            if self._engine.has_prefix:
                raise InputError(
                    "The module setrules takes no `prefix`. Move its files with `pathvars`."
                )
        if self._is_brief:
            for handler in terminal_handlers():
                handler.setFormatter(ShortLines(handler.formatter))
                handler.addFilter(self._leaves_to_snakemake)
        listen(self)
        self._interruption.listen()

    def _leaves_to_snakemake(self, record: logging.LogRecord) -> bool:
        """Dry runs, and commands such as --unlock that run no job, keep Snakemake's output."""
        event = event_of(record)
        if event is Event.RUN_STARTS and not self._engine.is_dry:
            self._replaces_output = True
        return not self._replaces_output and event is not Event.ROUTINE_NOTICE

    def emit(self, record: Any) -> None:
        event = event_of(record)
        if event in (Event.PLAN_IS_MADE, Event.NOTHING_TO_DO):
            self._on_plan()
        if self._engine.is_dry or self._interruption.signal:
            return
        if event is Event.OTHER and self._replaces_output:
            self._on_message(record)
        elif event is Event.NOTHING_TO_DO and self._replaces_output:
            say(record.getMessage())
        elif event is Event.JOBS_START and not self._engine.only_touches:
            self._before_start(set(record.jobs))
        elif event is Event.JOB_FINISHED and record.job_id in self._logs:
            self._display.finish(self._logs[record.job_id])
        elif event is Event.JOB_FAILED:
            self._on_failure(record)

    def _on_plan(self) -> None:
        self._interruption.listen()  # the scheduler has just put in a handler of its own
        self._engine.drop_default_rate_limit()
        with stopping_on_faults():
            self._refuse_stopping_blindly()
        self._check(starting=())

    def _refuse_stopping_blindly(self) -> None:
        """Snakemake would drop the jobs that wait for a fetch, and report success."""
        only_fetches = self._engine.until() == {"fetch"}
        if asks_to_stop_early() and self._datasets.is_undecided() and not only_fetches:
            raise InputError(
                "--until and --omit-from must know which datasets can be had. "
                "Run with `--until fetch` first, and then repeat this command."
            )

    def _check(self, starting: Collection[int]) -> None:
        self._is_approved = False
        with stopping_on_faults():
            self._guard.check(starting)
        self._is_approved = True

    def _before_start(self, starting: set[int]) -> None:
        self._check(starting)
        steps = steps_of(self._engine)
        due = self._engine.due_jobs()
        if not any(job.is_checkpoint for job in due):
            counted = [job for job in steps if job in due or job.jobid in self._logs]
            self._display.total = len(counted)
        for job in steps:
            if job.jobid in starting:
                self._logs[job.jobid] = log_of(job)
                self._display.start(log_of(job))

    def _on_message(self, record: logging.LogRecord) -> None:
        """Errors wait for the end, since most only repeat that a job failed."""
        if record.levelno >= logging.ERROR:
            self._held_errors.append(record.getMessage())
        elif record.levelno >= logging.WARNING:
            say(record.getMessage())

    def _on_failure(self, record: Any) -> None:
        self._has_failed_job = True
        log = self._logs.get(record.jobid)
        if log is None:
            return
        cluster_logs = [f"The cluster's log: {path}" for path in record.log[1:]]
        self._display.fail(log, record.rule_msg, *cluster_logs)
        if messages(log, "ERROR"):
            self._has_explained_failure = True

    def exit_if_stopped(self) -> None:
        """For `onerror`: an interruption or a refusal has an exit status of its own."""
        if self._interruption.signal:
            sys.exit(128 + self._interruption.signal)
        if not self._has_failed_job:
            sys.exit(2)

    def close(self) -> None:
        """Write the run's last lines."""
        if self._is_closed:  # Python closes every handler again as it exits
            return
        self._is_closed = True
        self._display.close()
        if self._interruption.signal:
            say("Interrupted. Run again to go on; finished jobs are kept.")
        elif self._held_errors and not self._has_explained_failure:
            say("\n".join(self._held_errors))
        elif self._is_approved and not self._display.failures:
            self._conclude()
        super().close()

    def _conclude(self) -> None:
        notice = self._datasets.notice()
        if notice:
            say(f"\n{notice}")
        report = folder("reports") / "report.html"
        if self._engine.only_touches:
            say("No job ran. --touch only marks the results that exist as up to date.")
        elif not self._engine.is_dry and self._has_made(report):
            summary = report.with_name("summary.txt").read_text("utf-8")
            print(f"\nThe report: {report.absolute()}")
            print(f"\n{printable(summary.rstrip())}", flush=True)

    def _has_made(self, path: Path) -> bool:
        is_planned = any(path in map(Path, job.output) for job in steps_of(self._engine))
        return is_planned and not self._engine.due_jobs()
