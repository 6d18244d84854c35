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

KEPT = Path(".snakemake/kept")


@dataclass(frozen=True)
class Kept:
    """`recipes` holds the hash for the parts that run each path in `code`, and under "" for others.

    The `data` of a part must hold all that it reads, besides the job's settings and wildcards.
    An item that is a path stands for the file's content.
    """

    recipes: Mapping[str, str] = field(default_factory=dict)
    earlier: Mapping[str, bytes] = field(default_factory=dict)
    used: dict[str, bytes] = field(default_factory=dict)

    def value(self, compute: Callable[[], Any], *data: Any, code: str = "") -> Any:
        """What `compute` returns, as it reads back from JSON."""
        key = self._key(data, code)
        if (part := self.used.get(key) or self.earlier.get(key)) is None:
            part = json.dumps(compute(), default=lambda array: array.tolist()).encode()
        return json.loads(self.used.setdefault(key, part))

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
        pickler = pickle.Pickler(buffer := io.BytesIO())  # only to hash: nothing loads it
        pickler.fast = True  # equal values give equal bytes, even if some are one object
        contents = [content_hash(item) if isinstance(item, Path) else item for item in data]
        pickler.dump((self.recipes[code] if self.recipes else None, contents))
        return hashlib.sha256(buffer.getbuffer()).hexdigest()[:32]


def kept_file(log: Path) -> Path:
    """Where the job with this log keeps its parts."""
    return KEPT.joinpath(*log.with_suffix(".npz").parts[1:])


@contextmanager
def keeping(path: Path, recipes: Mapping[str, str]) -> Iterator[Kept]:
    """Offer the parts in this file, and then store those used, and as many of the latest others."""
    earlier = {}
    with suppress(FileNotFoundError, InputError):
        earlier = {key: array.tobytes() for key, array in read_arrays(path).items()}
    yield (kept := Kept(recipes, earlier))
    if not kept.used:
        return
    others = [(key, part) for key, part in earlier.items() if key not in kept.used]
    if reused := len(earlier) - len(others):
        logging.getLogger(__name__).info("Reused %d of %d parts", reused, len(kept.used))
    for partial in partial_files(path):
        partial.unlink(missing_ok=True)
    parts = kept.used | dict(others[: len(kept.used)])
    write_arrays(path, {key: np.frombuffer(part, np.uint8) for key, part in parts.items()})
