"""`python -m setrules.study.runner.clean`: delete what the jobs wrote, but for the downloads.

It goes by the jobs' records, because a user's own files may well be in `data` or `logs`.
"""

from contextlib import suppress
from pathlib import Path

from setrules.study.runner.records import JOBS, all_records


def clean() -> None:
    for path, record in all_records().items():
        for name in (*record["outputs"], *record["former_outputs"], record["log"], path):
            _delete(Path(name))
    for recipe in list(JOBS.rglob("recipe-*.json")):
        _delete(recipe)


def _delete(path: Path) -> None:
    path.unlink(missing_ok=True)
    for folder in path.parents[:-1]:
        with suppress(OSError):
            folder.rmdir()  # only if it is empty now


if __name__ == "__main__":
    clean()
