"""Finding the config files and checking their settings before any job starts."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from setrules.base.errors import InputError
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.settings import Settings, parse_settings


def config_files(workflow_folder: Path, named: Iterable[Path] = ()) -> list[Path]:
    """The config.yaml beside the Snakefile, then the one in the working folder if there is one.

    Snakemake reads those `named` by --configfile itself, so they are only checked.
    """
    paths = [(folder / "config.yaml").resolve() for folder in (workflow_folder, Path())]
    with stopping_on_faults():
        for path in named:
            _holds_settings(Path(path))
        return [path for path in dict.fromkeys(paths) if path.exists() and _holds_settings(path)]


def _holds_settings(path: Path) -> bool:
    """Whether a config file sets anything. A broken one raises an error.

    Snakemake refuses an empty file, gives no line for a syntax error, and accepts repeated keys.
    """
    try:
        document = yaml.compose(path.read_text(encoding="utf-8"), yaml.SafeLoader)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except yaml.YAMLError as error:
        problem = str(error).replace('in "<unicode string>", ', "at ")
        raise InputError(f"{path} is not valid YAML: {problem}") from error
    if document is None:
        return False
    if not isinstance(document, yaml.MappingNode):
        raise InputError(f"{path} must hold lines of the form `key: value`.")
    _refuse_repeated_keys(document, path)
    return True


def _refuse_repeated_keys(mapping: yaml.MappingNode, path: Path) -> None:
    seen = []
    for key, value in mapping.value:
        if key.value in seen:
            raise InputError(f"{path}, line {key.start_mark.line + 1}: {key.value} is set twice.")
        seen.append(key.value)
        if isinstance(value, yaml.MappingNode):
            _refuse_repeated_keys(value, path)


def validated(config: Mapping[str, Any]) -> Settings:
    """The settings, once they and the working folder are known to be usable."""
    with stopping_on_faults():
        settings = parse_settings(config)
        # Snakemake's own first write would report a full disk with a traceback.
        with tempfile.TemporaryFile(dir=".") as file:
            file.write(bytes(2**16))
        return settings
