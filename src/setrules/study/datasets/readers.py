"""From the published files, or the package's copy of them, to a `Dataset`."""

import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import unlzw3
from numpy.typing import NDArray

from setrules.base.arrays import Bools, Ints
from setrules.base.errors import InputError
from setrules.base.storage import read_arrays
from setrules.study.datasets.catalogue import Entry, find_entry
from setrules.study.datasets.dataset import Dataset


@dataclass(frozen=True)
class Rows:
    """Rows as a source gives them. `labels` are whole numbers or text."""

    features: NDArray[Any]
    labels: NDArray[Any]
    is_test: Bools | None = None
    groups: Ints | None = None


def read_lines(
    contents: Sequence[bytes],
    *,
    delimiter: str | None = None,
    header: bool = False,
    label: int = -1,
    test_flag: int | None = None,
    group: int | None = None,
    ignore: Sequence[int] = (),
) -> Rows:
    """Text with one row a line. The options number the columns that are not features."""
    lines = [line for content in contents for line in _lines([content])[header:]]
    width = len(lines[0].split(delimiter))
    others = {column % width for column in (label, test_flag, group, *ignore) if column is not None}

    def read(columns: int | list[int], dtype: type, ndmin: Any = 1) -> NDArray[Any]:
        return np.loadtxt(lines, dtype=dtype, delimiter=delimiter, usecols=columns, ndmin=ndmin)

    return Rows(
        features=read([column for column in range(width) if column not in others], float, 2),
        labels=_whole_numbers_or_text(read(label, str)),
        is_test=None if test_flag is None else read(test_flag, int) == 1,
        groups=None if group is None else read(group, int),
    )


def read_svmlight(contents: Sequence[bytes], *, width: int, first_column: int = 1) -> Rows:
    """Lines of a label and `column:value` pairs."""
    lines = [line.split() for line in _lines(contents)]
    features = np.zeros((len(lines), width))
    for row, (_, *pairs) in zip(features, lines, strict=True):
        for column, value in (pair.split(":") for pair in pairs):
            if not 0 <= int(column) - first_column < width:
                raise InputError(
                    f"A row has column {column}, but the options `first_column` and `width` "
                    f"allow {first_column} to {first_column + width - 1}."
                )
            row[int(column) - first_column] = float(value)
    return Rows(features, _whole_numbers_or_text(np.array([line[0] for line in lines])))


def read_idx(contents: Sequence[bytes]) -> Rows:
    """MNIST's pair of files: a byte for each pixel, and a byte for each label."""
    images, labels = contents
    digits = np.frombuffer(labels, dtype=np.uint8, offset=8)
    return Rows(np.frombuffer(images, dtype=np.uint8, offset=16).reshape(len(digits), -1), digits)


def read_raw(entry: Entry, folder: Path) -> Dataset:
    """Read a dataset from the folder that holds its published files."""
    reader: Any = {"table": read_lines, "svmlight": read_svmlight, "idx": read_idx}[entry.reader]

    def read(files: dict[str, str]) -> Rows:
        contents = [_unpacked(folder / name) for name in files]
        try:
            return reader(contents, **entry.options)
        except ValueError as error:
            raise InputError(f"Cannot read {', '.join(files)} in {folder}: {error}") from error

    rows = read(entry.files)
    if entry.test_files:
        train, test = rows, read(entry.test_files)
        rows = Rows(
            features=np.concatenate([train.features, test.features]),
            labels=np.concatenate([train.labels, test.labels]),
            is_test=np.repeat([False, True], [len(train.labels), len(test.labels)]),
            groups=None if train.groups is None else np.r_[train.groups, test.groups],
        )
    return assemble(entry, rows)


def load_embedded(name: str) -> Dataset:
    """Read the copy that scripts/build_embedded.py made, which gives the same bytes."""
    entry = find_entry(name)
    if not entry.embedded_path.exists():
        raise InputError(f"The package holds no copy of {name}. It has to be downloaded.")
    try:
        arrays = read_arrays(entry.embedded_path)
    except InputError as error:
        raise InputError(f"{entry.embedded_path} is damaged. Reinstall setrules.") from error
    return assemble(entry, Rows(**arrays))


def assemble(entry: Entry, rows: Rows) -> Dataset:
    """Fix the types and the order, so that every source gives the same bytes."""
    classes, labels = np.unique(rows.labels, return_inverse=True)
    # Pixels stay bytes, an eighth of the size. Adding zero turns -0.0 into 0.0.
    features = rows.features if rows.features.dtype == np.uint8 else rows.features + 0.0
    is_test = np.zeros(len(labels), dtype=bool) if rows.is_test is None else rows.is_test.copy()
    is_test[entry.listed_test_rows()] = True
    groups = np.arange(len(labels)) if rows.groups is None else rows.groups
    if not is_test.any():
        order = np.lexsort((labels, *features.T[::-1]))
        features, labels, groups = features[order], labels[order], groups[order]
        if rows.groups is None:
            # A repeated row must not be scored by a model that was trained on its twin.
            groups = np.unique(features, axis=0, return_inverse=True)[1].ravel()
    return Dataset(
        classes=tuple(map(str, classes.tolist())),
        features=np.ascontiguousarray(features),
        labels=labels.astype(np.int64),
        is_test=is_test,
        groups=groups.astype(np.int64),
        categorical=np.zeros(features.shape[1], dtype=bool),
        is_image=entry.is_image,
        components=entry.components,
    )


def _lines(contents: Sequence[bytes]) -> list[str]:
    return [line for content in contents for line in content.decode().splitlines() if line.strip()]


def _unpacked(path: Path) -> bytes:
    content = path.read_bytes()
    if path.suffix == ".gz":
        return gzip.decompress(content)
    return unlzw3.unlzw(content) if path.suffix == ".Z" else content


def _whole_numbers_or_text(labels: NDArray[np.str_]) -> NDArray[Any]:
    """Read `6.0000` as 6, so that classes get plain names and sort as numbers."""
    try:
        numbers = labels.astype(float)
    except ValueError:
        return labels
    return numbers.astype(np.int64) if np.all(numbers % 1 == 0) else labels
