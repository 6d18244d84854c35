"""The parts of a job's result, such as one rule's or one figure, which its next run can reuse.

A part is kept under a hash of the job's recipe, less what concerns only other parts, and of the
data that it is made from. Losing the kept parts costs only time.
"""

import hashlib
import io
import json
import logging
import pickle
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from setrules.base.errors import InputError
from setrules.base.storage import partial_files, read_arrays, replacing, write_arrays
from setrules.study.runner.fingerprint import content_hash
from setrules.study.runner.logs import job_name

KEPT = Path(".snakemake/kept")


@dataclass(frozen=True)
class Kept:
    """A job's cache of parts: those of `earlier` runs, and those `used` in this one.

    A part's key is made of a hash from `recipes` and of its `data`. `recipes` has one hash for each
    dotted path in the step's `code`, and one under "" for the parts that run none of them.
    `data` must hold all that the part reads, besides the job's settings and wildcards.
    An item that is a path stands for the file's content.
    """

    recipes: Mapping[str, str] = field(default_factory=dict)
    earlier: Mapping[str, bytes] = field(default_factory=dict)
    used: dict[str, bytes] = field(default_factory=dict)

    def value(self, compute: Callable[[], Any], *data: Any, code: str = "") -> Any:
        """What `compute` returns, as it reads back from JSON."""
        key = self._key(data, code)
        part = self.used.get(key) or self.earlier.get(key)
        if part is None:
            part = json.dumps(compute(), default=lambda array: array.tolist()).encode()
        self.used[key] = part
        return json.loads(part)

    def files(self, write: Callable[[], None], paths: list[Path], *data: Any) -> None:
        """Call `write`, or put back the files that it wrote."""
        keys = [self._key((path.as_posix(), *data), "") for path in paths]
        if all(key in self.earlier for key in keys):
            for key, path in zip(keys, paths, strict=True):
                with replacing(path) as partial:
                    partial.write_bytes(self.earlier[key])
        else:
            write()
        self.used.update(zip(keys, map(Path.read_bytes, paths), strict=True))

    def _key(self, data: tuple[Any, ...], code: str) -> str:
        buffer = io.BytesIO()
        pickler = pickle.Pickler(buffer)  # only to hash: nothing loads it
        pickler.fast = True  # equal values give equal bytes, even if some are one object
        contents = [content_hash(item) if isinstance(item, Path) else item for item in data]
        pickler.dump((self.recipes[code] if self.recipes else None, contents))
        return hashlib.sha256(buffer.getbuffer()).hexdigest()[:32]


def kept_file(log: Path) -> Path:
    """Where the job with this log keeps its parts."""
    return KEPT / f"{job_name(log)}.npz"


@contextmanager
def keeping(path: Path, recipes: Mapping[str, str]) -> Iterator[Kept]:
    """Load the kept parts. On exit, save those used and at most as many unused ones."""
    earlier = {}
    with suppress(FileNotFoundError, InputError):
        earlier = {key: array.tobytes() for key, array in read_arrays(path).items()}
    kept = Kept(recipes, earlier)
    yield kept
    if not kept.used:
        return
    unused = [(key, part) for key, part in earlier.items() if key not in kept.used]
    reused = len(earlier) - len(unused)
    if reused:
        logging.getLogger(__name__).info("Reused %d of %d parts", reused, len(kept.used))
    for partial in partial_files(path):
        partial.unlink(missing_ok=True)
    parts = kept.used | dict(unused[: len(kept.used)])
    write_arrays(path, {key: np.frombuffer(part, np.uint8) for key, part in parts.items()})
