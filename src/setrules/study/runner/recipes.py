"""A job's recipe: a small file with its settings, code hashes and library versions.

The recipe is one of the job's inputs and is named after its content, so any change reruns the job.
Unlike Snakemake's params, which live in `.snakemake/`, this still works when that folder is lost.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from setrules.base.storage import write_text
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.fingerprint import content_hash, fingerprint, short_hash, watched_name
from setrules.study.runner.opened import data_version
from setrules.study.runner.records import JOBS, RECORD, read_record

Wildcards = Any  # Snakemake's list of a job's wildcards, which has `items()` and attributes


def step(name: str, /, **arguments: Any) -> Callable[[Wildcards], str]:
    """The input function that gives a job its recipe.

    The step "selection.learn" is the module `setrules.study.selection.steps.learn`.
    Each argument is a JSON value for the step's `main`, or a function of the wildcards that returns
    one. Three are not passed on, and only say what else the results depend on: `code` (dotted
    paths that the step imports by name), `watch` (files and folders) and `version` (any value).

    `parts` holds further arguments, which list the parts that the step keeps. A kept part depends
    neither on them nor on any `code` but its own.
    """

    def recipe(wildcards: Wildcards) -> str:
        values = {key: _value(argument, wildcards) for key, argument in arguments.items()}
        named = dict(wildcards.items())
        with stopping_on_faults():
            return write_recipe(name, named, _content(name, named, values))

    return recipe


def _value(argument: Any, wildcards: Wildcards) -> Any:
    return argument(wildcards) if callable(argument) else argument


def _content(name: str, wildcards: Mapping[str, str], values: dict[str, Any]) -> dict[str, Any]:
    code = values.pop("code", ())
    watched = [Path(path) for path in values.pop("watch", ())]
    parts = values.pop("parts", None)
    shared = {
        "version": values.pop("version", None),
        "arguments": values,
        "files": [[watched_name(path), content_hash(path)] for path in watched],
    }
    if code:
        last_record = read_record(job_folder(name, wildcards) / RECORD)
        shared["data_version"] = data_version(last_record)

    module = step_module(name)
    content = shared | fingerprint(module, *code)
    content["runs_own_code"] = not all(path.startswith("setrules.") for path in code)
    if parts:
        content["arguments"] = values | parts
        content["parts"] = {
            path: short_hash(repr((shared, fingerprint(module, path))))
            for path in sorted({"", *code})
        }
    return content


def step_module(name: str) -> str:
    return f"setrules.study.{name.replace('.', '.steps.')}"


def job_folder(name: str, wildcards: Mapping[str, str]) -> Path:
    return JOBS.joinpath(name.rpartition(".")[2], *(wildcards[key] for key in sorted(wildcards)))


def write_recipe(name: str, wildcards: Mapping[str, str], content: Mapping[str, Any]) -> str:
    """Store a recipe as the newest of its job, and return its path."""
    recipe = {
        "step": name.rpartition(".")[2],
        "module": step_module(name),
        "wildcards": dict(sorted(wildcards.items())),
        **content,
    }
    text = json.dumps(recipe, indent=1) + "\n"
    folder = job_folder(name, wildcards)
    path = folder / f"recipe-{short_hash(text)}.json"
    # Going back to an earlier recipe renews its date. Snakemake then compares checksums, or, if it
    # has lost them, reruns the job.
    newest = max(folder.glob("recipe-*.json"), key=lambda p: p.stat().st_mtime_ns, default=None)
    if path != newest or path.read_bytes() != text.encode():
        write_text(path, text)
    return path.as_posix()
