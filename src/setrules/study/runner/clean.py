"""`python -m setrules.study.runner.clean`: delete what the jobs wrote, but for the downloads.

It goes by each file's content, because a user's own files may well be in `data` or `logs`.
"""

import shutil
import sys
from contextlib import suppress
from pathlib import Path

from setrules.base.storage import partial_files
from setrules.study.runner.folders import folder
from setrules.study.runner.kept import KEPT
from setrules.study.runner.ownership import WRITTEN, is_ours, written_files
from setrules.study.runner.records import JOBS, RECORD


def clean() -> None:
    shutil.rmtree(KEPT, ignore_errors=True)
    written = written_files()
    for output in written:
        for partial in partial_files(output):
            _delete(partial)
    logs = list(folder("logs").rglob("*.log"))
    # The lists go last, so that an interrupted clean can be repeated.
    for path in [*written, *logs, *JOBS.rglob(RECORD), *JOBS.rglob(WRITTEN)]:
        if is_ours(path, written):
            _delete(path)
        elif path in written and path.exists():
            print(f"Kept {path}, which is not as its job wrote it.", file=sys.stderr)
    for recipe in list(JOBS.rglob(f"recipe-{'[0-9a-f]' * 16}.json")):
        _delete(recipe)


def _delete(path: Path) -> None:
    path.unlink()
    for parent in path.parents[:-1]:
        with suppress(OSError):
            parent.rmdir()  # only if it is empty now


if __name__ == "__main__":
    clean()
