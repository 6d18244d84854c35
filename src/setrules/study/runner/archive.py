"""What `--archive` must hold beyond the files that Snakemake knows of."""

from collections.abc import Iterable
from pathlib import Path

from setrules.base.errors import InputError
from setrules.base.storage import read_json
from setrules.study.runner.engine import Engine
from setrules.study.runner.faults import stopping_on_faults
from setrules.study.runner.fingerprint import fingerprint, source_file
from setrules.study.runner.folders import folder, own_folders
from setrules.study.runner.opened import users_modules
from setrules.study.runner.options import asks_for_archive
from setrules.study.runner.records import all_records


def complete_archive(engine: Engine, own_data: Iterable[str]) -> None:
    """Add the user's data, their modules, the files that those have read, and the downloads."""
    if asks_for_archive():
        with stopping_on_faults():
            modules = _own_modules()
            own = [*engine.config_files, *map(Path, own_data), *modules, *_opened_files()]
            _refuse_outside(own)
            if modules:
                _refuse_before_own_code_has_run()
            engine.add_to_archive([*own, *_downloads()])


def _refuse_outside(own: list[Path]) -> None:
    """An archive holds only what lies in the working folder."""
    outside = [path for path in own if not _is_in_working_folder(path)]
    if outside:
        raise InputError(
            f"The archive would lack {outside[0]}, which is not within {Path.cwd()}. "
            "Move it there, or run and archive in its folder, without --directory."
        )


def _refuse_before_own_code_has_run() -> None:
    recipes = (Path(record["recipe"]) for record in all_records().values())
    if not any(read_json(path).get("runs_own_code") for path in recipes if path.is_file()):
        raise InputError(
            f"Your code has not run in {Path.cwd()}, so the archive would lack the files that it "
            "reads. Run the pipeline there first."
        )


def _downloads() -> list[Path]:
    files = filter(Path.is_file, folder("resources").rglob("*"))
    return list(filter(_is_in_working_folder, files))


def _own_modules() -> list[Path]:
    """Checking the settings has imported the user's modules, but not all that those import."""
    imported = [name for name, file in users_modules().items() if _is_own(Path(file))]
    needed = fingerprint(*imported)["code"]
    sources = [source_file(name) for name in needed if not name.startswith("setrules.")]
    return [path for path in sources if path and _is_own(path)]


def _is_own(source: Path) -> bool:
    """Whether a module is in one of the user's folders, and so is not installed."""
    return any(map(source.is_relative_to, own_folders()))


def _opened_files() -> list[Path]:
    names = {name for record in all_records().values() for name in record.get("opened", {})}
    return [Path(name) for name in sorted(names) if Path(name).is_file()]


def _is_in_working_folder(path: Path) -> bool:
    """A link counts where it lies, because Snakemake packs the file that it points to."""
    return path.parent.resolve().is_relative_to(Path.cwd())
