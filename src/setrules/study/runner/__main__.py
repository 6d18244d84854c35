"""`python -m setrules.study.runner LOG`: run one job, and record what it used.

Standard input is JSON with the job's named inputs and outputs. The input `recipe` names the step
and holds its settings. The step's `main` gets those, and the files and wildcards that it has
parameters for.
"""

import gc
import importlib
import inspect
import json
import logging
import resource
import sys
import time
import traceback
import typing
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from setrules.base.storage import partial_files, read_json, write_json
from setrules.study.runner.edits import check_files, checking_code
from setrules.study.runner.faults import explain
from setrules.study.runner.folders import import_from_own_folders
from setrules.study.runner.kept import keeping, kept_file
from setrules.study.runner.logs import log_error, start_log
from setrules.study.runner.opened import Hashes, noting_opened, with_earlier
from setrules.study.runner.ownership import noting_outputs
from setrules.study.runner.records import FORMAT_VERSION, RECORD, read_record, records_behind

NamedFiles = Mapping[str, str | list[str]]

logger = logging.getLogger("setrules")
_READERS: dict[Any, Callable[[str], Any]] = {int: int, Path: Path, Path | None: Path}


def run_job(log: Path, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
    started = time.perf_counter()
    recipe_path = Path(inputs.pop("recipe"))
    recipe = read_json(recipe_path)
    start_log(log)
    import_from_own_folders()
    with (
        checking_code(recipe.get("code", {})),
        _noting_opened(recipe, inputs) as opened,
    ):
        _run_step(recipe, recipe_path, log, inputs, outputs)

    usage = _usage(started)
    record = {
        "format_version": FORMAT_VERSION,
        "step": recipe["step"],
        "wildcards": recipe["wildcards"],
        **usage,
        "recipe": recipe_path.as_posix(),
        "log": log.as_posix(),
        "inputs": _all_paths(inputs),
        "outputs": _all_paths(outputs),
    }
    record_path = recipe_path.with_name(RECORD)
    if "data_version" in recipe:
        record["data_version"] = recipe["data_version"]
        record["opened"] = with_earlier(opened, read_record(record_path), recipe["data_version"])
    write_json(record_path, record, indent=1)
    logger.info("Done in %(wall_seconds).1f s, with %(peak_mb).0f MB at most.", usage)


def _noting_opened(recipe: Mapping[str, Any], inputs: NamedFiles) -> AbstractContextManager[Hashes]:
    """Only a user's code reads files that no recipe lists."""
    if not recipe.get("runs_own_code"):
        return nullcontext({})
    return noting_opened(known_files=_all_paths(inputs), known_modules=recipe["code"])


def _run_step(
    recipe: Mapping[str, Any], recipe_path: Path, log: Path, inputs: NamedFiles, outputs: NamedFiles
) -> None:
    output_paths = [Path(name) for name in _all_paths(outputs)]
    for output in output_paths:  # what a killed job left half written
        for partial in partial_files(output):
            partial.unlink(missing_ok=True)

    step = importlib.import_module(recipe["module"]).main
    arguments = _arguments(step, recipe, inputs, outputs)
    check_files(recipe.get("files", []))
    with (
        noting_outputs(recipe_path.parent, output_paths),
        keeping(kept_file(log), recipe.get("parts", {"": recipe_path.name})) as kept,
    ):
        if "kept" in inspect.signature(step).parameters:
            arguments["kept"] = kept
        step(**arguments)


def _arguments(
    step: Callable[..., None], recipe: Mapping[str, Any], inputs: NamedFiles, outputs: NamedFiles
) -> dict[str, Any]:
    """The recipe's settings, and the wildcards and files that the step has parameters for."""
    wanted = inspect.signature(step).parameters
    offered = dict(recipe["wildcards"])
    for name, paths in {**inputs, **outputs}.items():
        if isinstance(paths, str):
            offered[name] = Path(paths)
        else:
            offered[name] = [Path(path) for path in paths]
    if "usage" in wanted:
        offered["usage"] = records_behind(_all_paths(inputs))

    arguments = {name: offered[name] for name in wanted if name in offered}
    arguments.update(recipe["arguments"])
    types = typing.get_type_hints(step)
    for name, value in arguments.items():
        if isinstance(value, str):  # a wildcard or a setting, which the step may want as a Path
            read = _READERS.get(types.get(name), str)
            arguments[name] = read(value)
    return arguments


def _all_paths(files: NamedFiles) -> list[str]:
    paths = []
    for value in files.values():
        if isinstance(value, str):
            paths.append(value)
        else:
            paths.extend(value)
    return paths


def _usage(started: float) -> dict[str, float]:
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
    return {
        "wall_seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(sum(used.ru_utime + used.ru_stime for used in both), 2),
        "peak_mb": round(max(used.ru_maxrss for used in both) / units_per_mb, 1),
    }


def main(log: Path) -> int:
    """Run the job. Return 0, or 2 for a fault that the user can mend, or 1 for a bug."""
    gc.set_threshold(50_000)  # imports and figures make many objects, and few of them are garbage
    try:
        run_job(log, **json.load(sys.stdin))
    except Exception as error:
        message = explain(error)
        if message is None:
            log_error(log, f"The step failed.\n{traceback.format_exc()}")
            return 1
        log_error(log, message)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
