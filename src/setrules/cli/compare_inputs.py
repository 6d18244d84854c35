"""Reading the files of `setrules compare`. Several must hold the same rows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from setrules.base.errors import InputError
from setrules.base.wording import counted
from setrules.cli.reading import Source
from setrules.compare.models import check_same_classes
from setrules.inputs.keys import as_texts, says_independent

_SHARED = {"ids": "id", "labels": "label", "groups": "group", "by": "subgroup"}
_ADVICE = "Models are compared on the same rows, in the same order."


def arguments_from(sources: Sequence[Source]) -> dict[str, Any]:
    """The arguments of `compare_rules`. A model is named after its file."""
    if len(sources) == 1:
        return sources[0].arguments(sources[0].read())
    paths = [str(source.path) for source in sources]
    if len(set(paths)) < len(paths):
        raise InputError(f"{max(paths, key=paths.count)} is given twice. Give each model once.")
    files = {str(source.path): source.arguments(source.read()) for source in sources}
    check_same_classes({path: file["classes"] for path, file in files.items()})
    _check_same_rows(files)
    stems = [source.path.stem for source in sources]
    names = stems if len(set(stems)) == len(stems) else paths
    first = files[paths[0]]
    models = {}
    for name, file in zip(names, files.values(), strict=True):
        column_of = {class_name: column for column, class_name in enumerate(file["classes"])}
        order = [column_of[class_name] for class_name in first["classes"]]
        models[name] = file.pop("probabilities")[:, order]
    ids = next((file["ids"] for file in files.values() if file["ids"] is not None), None)
    return {**first, "probabilities": models, "ids": ids}


def _check_same_rows(files: Mapping[str, Mapping[str, Any]]) -> None:
    n_rows = {path: len(file["labels"]) for path, file in files.items()}
    for one, other in pairwise(files):
        if n_rows[one] != n_rows[other]:
            raise InputError(
                f"{one} has {counted(n_rows[one], 'row')}, and {other} has {n_rows[other]}. "
                f"{_ADVICE}"
            )
    for key, noun in _SHARED.items():
        columns = {
            path: as_texts(file[key], n_rows[path], key)
            for path, file in files.items()
            if file.get(key) is not None and not says_independent(file[key])
        }
        for one, other in pairwise(columns):
            differing = np.flatnonzero(columns[one] != columns[other])
            if differing.size:
                row = differing[0]
                raise InputError(
                    f"The {noun}s differ in {counted(differing.size, 'row')}: data row {row + 1} "
                    f"has the {noun} {str(columns[one][row])!r} in {one}, and "
                    f"{str(columns[other][row])!r} in {other}. {_ADVICE}"
                )
