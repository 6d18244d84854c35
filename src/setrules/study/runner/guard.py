"""The checks that come before jobs start: no file of the user's is in their way."""

from collections.abc import Collection
from pathlib import Path

from setrules.study.runner.engine import Engine, Job
from setrules.study.runner.kept import kept_file
from setrules.study.runner.ownership import WRITTEN, WrittenFiles, refuse_foreign, written_files
from setrules.study.runner.records import RECORD


def steps_of(engine: Engine) -> list[Job]:
    """The planned jobs that go through the runner, whether they are due or not."""
    return [job for job in engine.jobs() if job.log and job.input.get("recipe")]


def log_of(job: Job) -> Path:
    """A job's log, which also identifies it: a checkpoint replaces the objects of later jobs."""
    return Path(job.log[0])


class Guard:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._written: WrittenFiles | None = None
        self._known: set[Path] = set()

    def check(self, starting: Collection[int]) -> None:
        """Check the jobs that are new to the plan, and once more those with these ids."""
        if self._written is None:
            self._written = written_files()
        steps = steps_of(self._engine)
        new = [job for job in steps if log_of(job) not in self._known]
        self._known.update(map(log_of, new))

        due = self._engine.due_jobs()
        paths: list[Path] = []
        for job in [*new, *(job for job in steps if job.jobid in starting)]:
            paths += map(Path, job.output)
            if job in due:
                folder = Path(job.input.recipe).parent
                paths += [log_of(job), folder / RECORD, folder / WRITTEN]
        refuse_foreign(paths, self._written)

        if new and not self._engine.is_dry and not self._engine.only_touches:
            self._drop_kept_parts(new)

    def _drop_kept_parts(self, jobs: list[Job]) -> None:
        """A job starts afresh if it lacks an output, is forced, or follows one that is forced."""
        forced = self._engine.forced_jobs()
        for job in jobs:
            if job in forced or not all(Path(output).exists() for output in job.output):
                kept_file(log_of(job)).unlink(missing_ok=True)
