"""Where the commands may write: never over an input, nor unasked over a file of the user's.

A command knows its earlier outputs by their content, so they may be moved or renamed.
"""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from setrules.base.errors import InputError

# Tells whether the file at a path is an earlier output of the command.
Recogniser = Callable[[Path], bool]

_HEAD_BYTES = 100_000


def check_outputs(outputs: Mapping[Path, Recogniser], inputs: Sequence[Path], force: bool) -> None:
    """Raise, before any work is done, if an output cannot or must not be written."""
    for output, is_earlier_output in outputs.items():
        # `missing/../data.csv` does not exist, and yet writing to it would replace data.csv.
        path = output if output.exists() else Path(os.path.realpath(output))
        if not path.exists():
            _check_folder(path)
            continue
        _check_file(path, inputs)
        if not (force or path.stat().st_size == 0 or is_earlier_output(path)):
            raise InputError(
                f"{output} exists, and is not an earlier output of this command. Choose another "
                "output, or pass --force to replace it."
            )


def check_output_folder(
    folder: Path | None, files: Mapping[str, Recogniser], inputs: Sequence[Path], force: bool
) -> None:
    if folder is not None:
        outputs = {folder / name: recogniser for name, recogniser in files.items()}
        check_outputs(outputs, inputs, force)


def _check_folder(new_file: Path) -> None:
    nearest = next(folder for folder in new_file.parents if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and a folder is needed for {new_file}.")
    _check_writable(nearest)


def _check_file(path: Path, inputs: Sequence[Path]) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. The output needs the name of a file.")
    if not path.is_file():
        raise InputError(f"{path} is a device or a pipe. The output must be a plain file.")
    if any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input of this command. Choose another output.")
    _check_writable(path)


def _check_writable(path: Path) -> None:
    """Outputs are put in place by renaming, which would not heed a write-protected file."""
    if not os.access(path, os.W_OK):
        raise InputError(f"{path} is write-protected. Choose another output.")


@contextmanager
def writing_into(folder: Path) -> Iterator[Path]:
    """Yield a temporary folder, whose files move into `folder` once all of them are made.

    A failure thus never leaves a mix of two runs.
    """
    from setrules.base.storage import move_over

    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".part-") as staging:
        yield Path(staging)
        for path in Path(staging).iterdir():
            move_over(path, folder / path.name)


def starts_with(pattern: str) -> Recogniser:
    """Recognise a text file by a regular expression for its beginning."""
    return lambda path: re.match(pattern, _head(path), re.DOTALL) is not None


def page_titled(title: str) -> Recogniser:
    """Recognise a page made from `page.html.j2` by the first words of its title."""
    return starts_with(rf'<!doctype html>.*<link rel="icon" href="data:,">\s*<title>{title} ')


def json_with(*keys: str) -> Recogniser:
    """Recognise a JSON object by keys that it has, at any depth."""

    def has_keys(path: Path) -> bool:
        content = path.read_bytes()
        return content.startswith(b"{") and all(f'"{key}":'.encode() in content for key in keys)

    return has_keys


def beside(name: str, recogniser: Recogniser) -> Recogniser:
    """Recognise a figure, whose bytes do not tell who drew it, by the file written with it."""

    def has_companion(path: Path) -> bool:
        companion = path.with_name(name)
        return companion.is_file() and recogniser(companion)

    return has_companion


def is_saved_rule(path: Path) -> bool:
    return starts_with(r'{\s*"format":\s*"setrules rule"')(path)


def is_csv_of_sets(path: Path) -> bool:
    """Recognise what `predict` writes: its last columns are each set's size and classes."""
    header, *rows = csv.reader(io.StringIO(_head(path), newline=""))
    if header[-2:] != ["size", "set"]:
        return False
    if path.stat().st_size > _HEAD_BYTES:
        rows = rows[:-1]  # it was cut short
    return all(len(row) == len(header) and row[-2] == str(_set_size(row[-1])) for row in rows)


def _set_size(cell: str) -> int:
    if not cell:
        return 0
    without_escapes = re.sub(r"\\[\\|]", "", cell)
    return without_escapes.count("|") + 1


def _head(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES).decode(errors="replace")
