"""Following a run from Snakemake's main process, to guard the user's files and show progress.

Snakemake's `onstart` is skipped when there is nothing to do, and comes before the jobs that a
checkpoint adds. Its log events have neither gap, so the supervisor is a handler of those. It also
reads `workflow.dag` and `workflow.scheduler`, for which Snakemake's minor version is pinned.
"""

import logging
import sys
from pathlib import Path
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import DefaultFormatter, logger
from snakemake_interface_logger_plugins.common import LogEvent

from setrules.base.wording import printable
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.interruption import Interruption
from setrules.study.runner.kept import kept_file
from setrules.study.runner.options import refuse_deleting_by_name
from setrules.study.runner.ownership import WRITTEN, WrittenFiles, refuse_foreign, written_files
from setrules.study.runner.records import RECORD
from setrules.study.runner.terminal import Display, say, shortened

Job = Any  # Snakemake's

_ROUTINE_NOTICES = ("Assuming unrestricted shared", "Config file ")
# What Snakemake adds to a failed job's own error.
_FAILURE_NOTICES = ("CalledProcessError", "Exiting because a job", "At least one job did not")


class _ShortLines(DefaultFormatter):
    def format(self, record: logging.LogRecord) -> str:
        return shortened(super().format(record))


class Supervisor(logging.Handler):
    """A run that includes `report` ends with the report's path and the text of `summary`."""

    def __init__(self, workflow: Any, *, report: str, summary: str) -> None:
        super().__init__()
        self._workflow = workflow
        self._report, self._summary = Path(report), Path(summary)
        self._interruption = Interruption()
        self._written: WrittenFiles | None = None
        self._checked: set[str] = set()
        self._logs: dict[int, Path] = {}
        self._is_approved = self._is_closed = False

        output = workflow.output_settings
        self._is_dry = output.dryrun
        asked = ("verbose", "printshellcmds", "debug_dag", "quiet", "log_handler_settings")
        self._is_brief = not any(getattr(output, option) for option in asked)
        self._replaces_output = False
        self._display = Display(shows_progress=self._is_brief and not self._is_dry)

    def attach(self) -> None:
        """Start to follow the run. A job on a cluster reads the Snakefile too, and needs none."""
        if not self._workflow.is_main_process:
            return
        with stopping_on_faults():
            refuse_deleting_by_name()
        for handler in logger.handlers:
            if handler.name == "DefaultStreamHandler" and self._is_brief:
                handler.setFormatter(_ShortLines())
                handler.addFilter(self._leaves_to_snakemake)
        logger.addHandler(self)
        self._interruption.listen()

    def _leaves_to_snakemake(self, record: logging.LogRecord) -> bool:
        """Dry runs, and commands such as --unlock that run no job, keep Snakemake's output."""
        if getattr(record, "event", None) == LogEvent.WORKFLOW_STARTED and not self._is_dry:
            self._replaces_output = True
        return not self._replaces_output and not str(record.msg).startswith(_ROUTINE_NOTICES)

    def emit(self, record: Any) -> None:
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO or record.msg == NOTHING_TO_BE_DONE_MSG:
            self._on_plan()
            if self._replaces_output and event is None:
                say(NOTHING_TO_BE_DONE_MSG)
        elif self._is_dry or self._workflow.touch or self._interruption.signal:
            pass
        elif event == LogEvent.JOB_STARTED:
            self._before_start(set(record.jobs))
        elif event == LogEvent.JOB_FINISHED and record.job_id in self._logs:
            self._display.finish(self._logs[record.job_id])
        elif event == LogEvent.JOB_ERROR and record.jobid in self._logs:
            remarks = [record.rule_msg, *(f"The cluster's log: {log}" for log in record.log[1:])]
            self._display.fail(self._logs[record.jobid], *remarks)
        elif self._replaces_output and record.levelno >= logging.WARNING:
            message = record.getMessage()
            if not any(notice in message for notice in _FAILURE_NOTICES):
                say(message)

    def _steps(self) -> list[Job]:
        """The planned jobs that go through the runner, whether they need to run or not."""
        return [job for job in self._workflow.dag.jobs if job.log and job.input.get("recipe")]

    def _on_plan(self) -> None:
        self._interruption.listen()  # the scheduler has just put in a handler of its own
        # Each finished job adds a timer that wakes the scheduler every second, for the sake of a
        # limit on submissions. That takes half a core, and no option turns the limit off.
        if self._workflow.local_exec:
            self._workflow.scheduler.job_rate_limiter = None
        self._guard(starting=set())

    def _before_start(self, starting: set[int]) -> None:
        self._guard(starting)
        dag, steps = self._workflow.dag, self._steps()
        if not any(job.is_checkpoint for job in dag.needrun_jobs()):
            self._display.total = sum(job.jobid in self._logs or _is_due(dag, job) for job in steps)
        for job in steps:
            if job.jobid in starting:
                self._logs[job.jobid] = Path(job.log[0])
                self._display.start(self._logs[job.jobid])

    def _guard(self, starting: set[int]) -> None:
        """Check the files of jobs that are new to the plan, and again just before a job starts."""
        self._is_approved = False
        paths: list[Path] = []
        new = [job for job in self._steps() if job.log[0] not in self._checked]
        for job in self._steps():
            if job.log[0] not in self._checked or job.jobid in starting:
                self._checked.add(job.log[0])
                paths += map(Path, job.output)
                if _is_due(self._workflow.dag, job):
                    folder = Path(job.input.recipe).parent
                    paths += [Path(job.log[0]), folder / RECORD, folder / WRITTEN]
        with stopping_on_faults():
            if self._written is None:
                self._written = written_files()
            refuse_foreign(paths, self._written)
            if new and not self._is_dry and not self._workflow.touch:
                self._drop_kept_parts(new)
        self._is_approved = True

    def _drop_kept_parts(self, jobs: list[Job]) -> None:
        """A job starts afresh if it lacks an output, is forced, or follows one that is forced."""
        dag = self._workflow.dag
        forced = set(dag.bfs(dag.depending, *(job for job in dag.jobs if dag.reason(job).forced)))
        for job in jobs:
            if job in forced or not all(Path(output).exists() for output in job.output):
                kept_file(Path(job.log[0])).unlink(missing_ok=True)

    def exit_if_stopped(self) -> None:
        """For `onerror`: an interruption or a refusal has an exit status of its own."""
        if self._interruption.signal:
            sys.exit(128 + self._interruption.signal)
        if not self._workflow.scheduler.failed:
            sys.exit(2)

    def close(self) -> None:
        """Snakemake closes its handlers last of all, so this writes the run's last lines."""
        if self._is_closed:  # Python closes them again as it exits
            return
        self._is_closed = True
        self._display.close()
        if self._interruption.signal:
            say("Interrupted. Run again to go on; finished jobs are kept.")
        elif self._is_approved and self._workflow.touch:
            say("No job ran. --touch only marks the results that exist as up to date.")
        elif self._is_approved and not self._is_dry and self._has_report():
            print(f"\nThe report: {self._report.absolute()}")
            print(f"\n{printable(self._summary.read_text('utf-8').rstrip())}", flush=True)
        super().close()

    def _has_report(self) -> bool:
        is_planned = any(self._report.as_posix() in job.output for job in self._steps())
        return is_planned and not any(self._workflow.dag.needrun_jobs())


def _is_due(dag: Any, job: Job) -> bool:
    return dag.needrun(job) and not dag.finished(job)
