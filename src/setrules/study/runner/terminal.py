"""What a run shows: a progress bar on a terminal, and a line for each job anywhere else.

Snakemake's --quiet hides a failed job and a dry run's reasons as well. Its logger plugin `rich`
draws a bar for each rule, and its total grows at each checkpoint, so that progress falls.
"""

import logging
import re
import sys
from pathlib import Path

from rich.console import Console, RenderableType
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from setrules.base.wording import printable
from setrules.study.runner.logs import cause_of_failure, job_name, messages

_LONGEST_LIST = 200
_LONGEST_LINE = 800


def shortened(text: str) -> str:
    """Cut each long list of files to its first three, and any line that is still too long."""

    def first_three(match: re.Match[str]) -> str:
        items = match[0].split(", ")
        paths = [item for item in items if "/" in item]
        if len(paths) <= 4:
            return match[0]
        return f"{', '.join(items[:3])} and {len(items) - 3} more"

    text = re.sub(rf"(?<![^;\n])[^;\n]{{{_LONGEST_LIST},}}", first_three, text)
    return re.sub(rf"(?m)^(.{{{_LONGEST_LINE}}}).+", r"\1 ...", text)


class ShortLines(logging.Formatter):
    """Another formatter's text, shortened."""

    def __init__(self, formatter: logging.Formatter | None) -> None:
        super().__init__()
        self._formatter = formatter or logging.Formatter()

    def format(self, record: logging.LogRecord) -> str:
        return shortened(self._formatter.format(record))


def say(text: str) -> None:
    print(printable(shortened(text)), file=sys.stderr)  # above the bar, if there is one


class _Bar(Progress):
    """The bar, and beside it the latest message of the job that has run longest."""

    def __init__(self, running: list[Path]) -> None:
        self._running = running
        columns = BarColumn(bar_width=24), MofNCompleteColumn(), "jobs", TimeElapsedColumn()
        self._screen = Console(stderr=True, soft_wrap=True)
        super().__init__(
            *columns, console=self._screen, refresh_per_second=2, redirect_stdout=False
        )

    def get_renderable(self) -> RenderableType:
        doing = "".join(_latest(log) for log in self._running[:1])
        line = Table.grid(padding=(0, 2))
        line.width = self._screen.width - 3  # an echoed ^C must not wrap the line
        line.add_column(no_wrap=True)
        line.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
        line.add_row(self.make_tasks_table(self.tasks), Text(printable(doing)))
        return line


def _latest(log: Path) -> str:
    """The job's name and its latest message. The first one only says that it has started."""
    progress = messages(log, "INFO")[1:]
    if not progress:
        return job_name(log)
    return f"{job_name(log)}: {progress[-1]}"


class Display:
    """The jobs of one run, each known by its log.

    `total` is None until the number of jobs is final, so that the share done never falls.
    Without `shows_progress`, only warnings and failures are printed.
    """

    def __init__(self, shows_progress: bool) -> None:
        self.total: int | None = None
        self.failures: dict[Path, str] = {}
        self._done = 0
        self._running: list[Path] = []
        self._warned: set[str] = set()
        self._bar = _Bar(self._running)
        self._task = self._bar.add_task("", total=None)
        self._has_bar = shows_progress and sys.stderr.isatty() and self._bar.console.is_interactive
        self._has_lines = shows_progress and not self._has_bar

    def start(self, log: Path) -> None:
        self._running.append(log)
        self._bar.update(self._task, total=self.total)
        if self._has_bar:
            self._bar.start()

    def finish(self, log: Path) -> None:
        self._done += 1
        self._bar.update(self._task, completed=self._done, total=self.total)
        self.failures.pop(log, None)  # with --retries
        self._end(log, _latest(log))

    def fail(self, log: Path, *remarks: str | None) -> None:
        """`remarks` are the executor's, such as Slurm's reason for ending the job."""
        self.failures[log] = "\n".join(filter(None, [cause_of_failure(log), *remarks]))
        self._end(log, f"{job_name(log)}: Failed.")
        if self._has_bar:
            say(f"{job_name(log)} failed.")

    def _end(self, log: Path, line: str) -> None:
        if log in self._running:
            self._running.remove(log)
        if self._has_lines:
            say(f"[{self._done}/{self.total or '?'}] {line}")
        for warning in messages(log, "WARNING"):
            if warning not in self._warned:
                self._warned.add(warning)
                say(f"{job_name(log)}: {warning}")

    def close(self) -> None:
        """Leave the bar as it stands, and give the cause of each failure below it."""
        self._running.clear()
        if self._has_bar:
            self._bar.stop()
        for log, cause in self.failures.items():
            say(f"\nThe job {job_name(log)} failed. Its log is {log}.")
            if cause:
                say(f"Error: {cause}")
