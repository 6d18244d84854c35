"""Writing files whole or not at all, and reading them back."""

import glob
import json
import math
import os
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from setrules.base.errors import InputError

# `replacing` calls each with the finished temporary file and its final path.
before_renaming: list[Callable[[Path, Path], None]] = []


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        if path.is_file():
            partial.touch(mode=0o600)  # the old file may be private
        yield partial
        for observe in before_renaming:
            observe(partial, path)
        move_over(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def move_over(new: Path, path: Path) -> None:
    """Rename `new` to `path`. It takes the mode and group of the file that it replaces."""
    if path.is_file():
        with suppress(OSError, AttributeError):  # we are not in that group, or this is Windows
            os.chown(new, -1, path.stat().st_gid)
        with suppress(PermissionError):  # some file systems have no modes
            shutil.copymode(path, new)
    new.replace(path)


def partial_files(path: Path) -> list[Path]:
    """The temporary files that killed processes have left in place of `path`."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.*.part"))


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def plain(value: Any, not_finite: Callable[[float], Any] = lambda _: None) -> Any:
    """Turn NumPy values into Python's, and by default NaN or infinity into None, as JSON needs."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item, not_finite) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, not_finite) for item in value]
    return not_finite(value) if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    write_text(path, json.dumps(plain(content), indent=indent, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise damaged(path, error) from error


def write_arrays(path: Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write an .npz without pickles or dates, so that equal arrays give equal bytes."""
    with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_arrays(path: Path, names: tuple[str, ...] | None = None) -> dict[str, NDArray[Any]]:
    """Read an .npz, or only the named arrays. The archive's checksums reveal damage."""
    with path.open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return {name: archive[name] for name in names or archive.files}
        except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, KeyError, OSError) as error:
            raise damaged(path, error) from error


def damaged(path: Path, cause: Exception | str) -> InputError:
    return InputError(f"{path} is damaged ({cause}). Delete it and run again to rebuild it.")
