"""`python -m setrules.study.runner LOG FILES`: run one job, and record what it used.

FILES is JSON with the job's named inputs and outputs. The input `recipe` names the step and holds
its settings. The step's `main` gets those, and the files and wildcards that it has parameters for.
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
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from setrules.base.storage import partial_files, read_json, write_json
from setrules.study.runner.faults import explain
from setrules.study.runner.kept import keeping, kept_file
from setrules.study.runner.logs import log_error, start_log
from setrules.study.runner.ownership import noting_outputs
from setrules.study.runner.records import FORMAT_VERSION, RECORD, records_behind

logger = logging.getLogger("setrules")
_READERS: dict[Any, Callable[[str], Any]] = {int: int, Path: Path, Path | None: Path}


def run_job(log: Path, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
    started = time.perf_counter()
    recipe_path = Path(inputs.pop("recipe"))
    recipe = read_json(recipe_path)
    start_log(log)
    read, written = _flat(inputs.values()), _flat(outputs.values())
    for output in map(Path, written):  # what a killed job left half written
        for partial in partial_files(output):
            partial.unlink(missing_ok=True)

    sys.path.append(str(Path.cwd()))  # last, so that a user's module cannot hide a library
    main = importlib.import_module(recipe["module"]).main
    wanted = inspect.signature(main).parameters
    offered = dict(recipe["wildcards"])
    for name, value in (inputs | outputs).items():
        offered[name] = Path(value) if isinstance(value, str) else [Path(item) for item in value]
    if "usage" in wanted:
        offered["usage"] = records_behind(read)
    arguments = {name: offered[name] for name in wanted if name in offered} | recipe["arguments"]
    types = typing.get_type_hints(main)
    for name, value in arguments.items():
        if isinstance(value, str):  # a wildcard or a setting, which `main` may want as another type
            arguments[name] = _READERS.get(types.get(name), str)(value)
    with (
        noting_outputs(recipe_path.parent, map(Path, written)),
        keeping(kept_file(log), recipe.get("parts", {"": recipe_path.name})) as kept,
    ):
        main(**arguments, **({"kept": kept} if "kept" in wanted else {}))

    usage = _usage(started)
    record = {
        "format_version": FORMAT_VERSION,
        "step": recipe["step"],
        "wildcards": recipe["wildcards"],
        **usage,
        "recipe": recipe_path.as_posix(),
        "log": log.as_posix(),
        "inputs": read,
        "outputs": written,
    }
    write_json(recipe_path.with_name(RECORD), record, indent=1)
    logger.info("Done in %(wall_seconds).1f s, with %(peak_mb).0f MB at most.", usage)


def _flat(values: Iterable[str | list[str]]) -> list[str]:
    return [item for value in values for item in ([value] if isinstance(value, str) else value)]


def _usage(started: float) -> dict[str, float]:
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    units_per_mb = 2**20 if sys.platform == "darwin" else 2**10
    return {
        "wall_seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(sum(used.ru_utime + used.ru_stime for used in both), 2),
        "peak_mb": round(max(used.ru_maxrss for used in both) / units_per_mb, 1),
    }


def main(log: str, files: str) -> int:
    gc.set_threshold(50_000)  # imports and figures make many objects, and few of them are garbage
    try:
        run_job(Path(log), **json.loads(files))
    except Exception as error:
        message = explain(error)
        log_error(Path(log), message or f"The step failed.\n{traceback.format_exc()}")
        return 2 if message else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
