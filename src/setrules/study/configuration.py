"""Finding the config files and checking their settings before any job starts."""

import copy
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from snakemake.utils import update_config

from setrules.base.errors import InputError
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.folders import find_own
from setrules.study.settings import Settings, parse_settings

MOST_CHARACTERS = 200_000  # as typed, and with each alias written out
MOST_LEVELS = 20
FILE_KEYS = ("path", "test_path", "labels")  # of `custom_datasets` and `custom_posteriors`


def config_files(workflow_folder: Path) -> list[Path]:
    """The config.yaml beside the Snakefile, then the one in the working folder if there is one."""
    paths = [(folder / "config.yaml").resolve() for folder in (workflow_folder, Path())]
    with stopping_on_faults():
        return [path for path in dict.fromkeys(paths) if path.exists() and _read(path)]


def check_overrides(files: Iterable[str | Path], assignments: Iterable[str]) -> None:
    """Check the YAML of --configfile and --config, which Snakemake reads itself."""
    with stopping_on_faults():
        for path in map(Path, files):
            if not path.is_fifo() and not _read(path):  # a pipe can be read only once
                raise InputError(f"{path} holds no settings.")
        for assignment in assignments:
            key, _, value = assignment.partition("=")
            with suppress(yaml.YAMLError):  # Snakemake takes such a value as text
                _check_structure(value, f"--config {key}")


def _read(path: Path) -> dict[str, Any]:
    """What a config file sets.

    Snakemake refuses an empty file, gives no line for a syntax error, and accepts repeated keys.
    """
    try:
        with path.open(encoding="utf-8") as file:
            text = file.read(MOST_CHARACTERS + 1)
        _check_structure(text, str(path))
        content = yaml.safe_load(text)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (yaml.YAMLError, ValueError) as error:  # the latter for, say, the date 2020-13-45
        problem = str(error).replace('in "<unicode string>", ', "at ")
        raise InputError(f"{path} is not valid YAML: {problem}") from error
    if not isinstance(content, dict | None):
        raise InputError(f"{path} must hold lines of the form `key: value`.")
    return content or {}


def _check_structure(text: str, source: str) -> None:
    """Refuse repeated keys, and YAML that is too deep or too large, without building its values."""
    too_deep = f"{source} is nested more than {MOST_LEVELS} levels deep, or refers to itself."
    too_large = f"{source} has more than {MOST_CHARACTERS:,} characters, its aliases written out."
    if len(text) > MOST_CHARACTERS:
        raise InputError(too_large)
    try:
        waiting = [(yaml.compose(text, yaml.SafeLoader), 0)]
    except RecursionError:
        raise InputError(too_deep) from None
    characters = 0
    while waiting:
        node, level = waiting.pop()
        children = []
        if isinstance(node, yaml.ScalarNode):
            characters += len(node.value)
        elif isinstance(node, yaml.SequenceNode):
            children = node.value
        elif isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node, source)
            children = [child for pair in node.value for child in pair]
        characters += len(children)
        if level > MOST_LEVELS or characters > MOST_CHARACTERS:
            raise InputError(too_deep if level > MOST_LEVELS else too_large)
        waiting += [(child, level + 1) for child in children]


def _refuse_repeated_keys(mapping: yaml.MappingNode, source: str) -> None:
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                line = key.start_mark.line + 1
                raise InputError(f"{source}, line {line}: {key.value} is set twice.")
            seen.add(key.value)


def validated(config: Mapping[str, Any], files: Sequence[Path]) -> Settings:
    """The settings, once they and the working folder are known to be usable.

    `config` is these files, merged in their order, and then --config.
    """
    with stopping_on_faults():
        try:
            settings = _parsed(config)
        except InputError as error:
            sources = " and ".join(_sources_of(str(error), files))
            raise InputError(f"{error}\nMend this in {sources}.") from None
        # Snakemake's own first write would report a full disk with a traceback.
        with tempfile.TemporaryFile(dir=".") as file:
            file.write(bytes(2**16))
        return settings


def _parsed(config: Mapping[str, Any]) -> Settings:
    """The settings, with each of the user's files looked for beside the config files too."""
    config = copy.deepcopy(dict(config))
    config.pop("pathvars", None)  # Snakemake's own
    _locate(config, ["mirror"])
    for section in ("custom_datasets", "custom_posteriors"):
        if isinstance(config.get(section), dict):
            for definition in config[section].values():
                _locate(definition, FILE_KEYS)
    return parse_settings(config)


def _locate(section: Any, keys: Iterable[str]) -> None:
    """Replace the paths under these keys. A value of the wrong type is left to the settings."""
    if not isinstance(section, dict):
        return
    for key in keys:
        if section.get(key) and isinstance(section[key], str):
            section[key] = find_own(section[key])


def _sources_of(message: str, files: Sequence[Path]) -> list[str]:
    """For each line of an error, the source with which it first appears as they are merged."""
    unexplained = set(message.splitlines())
    sources = []
    merged: dict[str, Any] = {}
    for path in files:
        update_config(merged, _read(path))
        try:
            _parsed(merged)
        except InputError as error:
            heading, *problems = str(error).splitlines()
            if unexplained & set(problems or [heading]):
                sources.append(str(path))
            unexplained -= {heading, *problems}
    return [*sources, "--config"] if unexplained else sources
