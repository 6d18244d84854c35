"""Reading the files of `setrules compare`. Several must hold the same rows."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from setrules.base.errors import InputError
from setrules.base.wording import counted
from setrules.cli.reading import Source
from setrules.compare.models import check_same_classes
from setrules.inputs.keys import as_texts

_SHARED = {"ids": "id", "labels": "label", "groups": "group", "by": "subgroup"}
_ADVICE = "Models are compared on the same rows, in the same order."


def arguments_from(sources: Sequence[Source]) -> dict[str, Any]:
    """The arguments of `compare_rules`. A model is named after its file."""
    if len(sources) == 1:
        return sources[0].labelled()
    paths = [str(source.path) for source in sources]
    if len(set(paths)) < len(paths):
        raise InputError(f"{max(paths, key=paths.count)} is given twice. Give each model once.")
    files = {path: source.labelled() for path, source in zip(paths, sources, strict=True)}
    check_same_classes({path: file["classes"] for path, file in files.items()})
    _check_same_rows(files)
    stems = [source.path.stem for source in sources]
    names, first, models = stems if len(set(stems)) == len(stems) else paths, files[paths[0]], {}
    for name, file in zip(names, files.values(), strict=True):
        column_of = {own: column for column, own in enumerate(file["classes"])}
        models[name] = file.pop("probabilities")[:, [column_of[x] for x in first["classes"]]]
    ids = next((file["ids"] for file in files.values() if file["ids"] is not None), None)
    return {**first, "probabilities": models, "ids": ids}


def _check_same_rows(files: Mapping[str, Mapping[str, Any]]) -> None:
    for one, other in pairwise(files):
        n, m = (len(files[path]["labels"]) for path in (one, other))
        if n != m:
            raise InputError(f"{one} has {counted(n, 'row')}, and {other} has {m}. {_ADVICE}")
    for key, noun in _SHARED.items():
        columns = {
            path: as_texts(file[key], n, key)
            for path, file in files.items()
            if file.get(key) is not None
        }
        for one, other in pairwise(columns):
            if (rows := np.flatnonzero(columns[one] != columns[other])).size:
                a, b = (str(columns[path][rows[0]]) for path in (one, other))
                raise InputError(
                    f"The {noun}s differ in {counted(rows.size, 'row')}: data row {rows[0] + 1} "
                    f"has the {noun} {a!r} in {one}, and {b!r} in {other}. {_ADVICE}"
                )
