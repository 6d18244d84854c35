"""What a step's results depend on besides its files and settings: code and library versions.

Snakemake does not notice an edit to a module that a step imports. This follows the imports without
running them and hashes each module's syntax tree, so comments, docstrings and layout do not count.
"""

import ast
import hashlib
import importlib.metadata
import importlib.util
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import NamedTuple

from setrules.base.storage import read_json, write_json

PACKAGE = Path(__file__).parents[2]
PARSED = Path(".snakemake/parsed")
LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_IN_PACKAGE = "setrules:"

# A shortcut for common libraries: the general look-up reads every installed package's file list.
DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml", "PIL": "pillow"}


class Module(NamedTuple):
    """The hash of a module's syntax tree, and the dotted names that it imports."""

    code_hash: str
    imports: list[str]


@cache
def fingerprint(*dotted_paths: str) -> dict[str, dict[str, str]]:
    """A hash for each source module that these names need, and the version of each library."""
    code: dict[str, str] = {}
    libraries = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    waiting = list(dotted_paths)
    # The package's top only says where things are, and a new public name must rerun nothing.
    seen = {"", "setrules"}
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])  # importing a.b runs a first
        source = source_file(name)
        if source:
            module = _as_first_read(name, source)
            code[name] = module.code_hash
            waiting.extend(module.imports)
        elif "." not in name:
            libraries |= _versions(_distributions(name))
    return {"code": dict(sorted(code.items())), "libraries": dict(sorted(libraries.items()))}


def watched_name(path: Path) -> str:
    """A file's name in a recipe. Moving or reinstalling the package must not change it."""
    if path.is_relative_to(PACKAGE):
        return _IN_PACKAGE + path.relative_to(PACKAGE).as_posix()
    return path.as_posix()


def watched_path(name: str) -> Path:
    if name.startswith(_IN_PACKAGE):
        return PACKAGE / name.removeprefix(_IN_PACKAGE)
    return Path(name)


@cache
def content_hash(path: Path) -> str:
    """A hash of a file's bytes, or of the names and bytes of the files below a folder."""
    if path.is_dir():
        kept = [item for item in path.iterdir() if not item.name.startswith((".", "__pycache__"))]
        return short_hash(repr([(item.name, content_hash(item)) for item in sorted(kept)]))
    return file_hash(path)


def current_hash(path: Path) -> str | None:
    """`content_hash` of a file, or None for anything that is absent, unreadable or no file."""
    try:
        return content_hash(path) if path.is_file() else None
    except OSError:
        return None


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


@cache
def _locations(top_level: str) -> list[Path]:
    """The file of a top-level module, or a package's folders. As in jobs, libraries come first."""
    if top_level == "setrules":
        return [PACKAGE]
    if top_level in sys.stdlib_module_names or top_level == "__main__":
        return []
    spec = importlib.util.find_spec(top_level) or PathFinder.find_spec(top_level, [str(Path.cwd())])
    if spec is None:
        return []
    return [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]


@cache
def _distributions(top_level: str) -> tuple[str, ...]:
    """The installed libraries that provide this name. Code that its user can edit has none."""
    folders = {part for place in _locations(top_level) for part in place.parts}
    if top_level == "setrules" or folders.isdisjoint(LIBRARY_FOLDERS):
        return ()
    likely = DISTRIBUTIONS.get(top_level, top_level)
    if _installed(likely):
        return (likely,)
    return tuple(importlib.metadata.packages_distributions().get(top_level, ()))


@cache
def source_file(name: str) -> Path | None:
    top_level, *parts = name.split(".")
    if _distributions(top_level):
        return None
    for place in _locations(top_level):
        stem = place.joinpath(*parts)
        for path in (stem / "__init__.py", stem.parent / f"{stem.name.removesuffix('.py')}.py"):
            if path.is_file():
                return path
    return None


def read_module(name: str, path: Path) -> Module:
    """Parse a module, with a cache on disk: parsing would be most of a run with nothing to do."""
    source = path.read_bytes()
    key = (name, path.name, source, content_hash(Path(__file__)), sys.version)
    parsed = PARSED / f"{short_hash(repr(key))}.json"
    if not parsed.exists():
        write_json(parsed, _parse(name, path, source))
    return Module(*read_json(parsed))


_as_first_read = cache(read_module)  # all the recipes of a run hold one version of a module


def _parse(name: str, path: Path, source: bytes) -> Module:
    try:
        tree = ast.parse(source, filename=path)
    except SyntaxError:
        return Module(short_hash(repr(source)), [])  # the job that imports it reports the error
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    imports = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imports += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = package.rsplit(".", node.level - 1)[0] if node.level else ""
            origin = ".".join(filter(None, (parent, node.module)))
            imports += [f"{origin}.{alias.name}" for alias in node.names]
    return Module(short_hash(ast.dump(tree)), imports)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk through the statements that run, and delete the others from the tree."""
    yield node
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        block = getattr(node, field, None)
        if block:
            block[:] = [statement for statement in block if not _is_inert(statement)]
            for statement in block:
                yield from _statements(statement)


def _is_inert(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(ast.Constant(str())) | ast.If(ast.Name("TYPE_CHECKING"), orelse=[]):
            return True
    return False


@cache
def _versions(distributions: tuple[str, ...]) -> dict[str, str]:
    """These libraries and all that they require: SciPy's version matters to scikit-learn."""
    versions = {}
    waiting = list(distributions)
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        found = _installed(name)
        if found and name not in versions:
            versions[name], required = found
            waiting.extend(required)
    return versions


@cache
def _installed(distribution: str) -> tuple[str, list[str]] | None:
    """A library's version and the names of its requirements, optional ones aside."""
    try:
        metadata = importlib.metadata.metadata(distribution)
    except importlib.metadata.PackageNotFoundError:
        return None
    required = [line for line in metadata.get_all("Requires-Dist", []) if "extra ==" not in line]
    return metadata["Version"], [re.split(r"[^\w.-]", line)[0] for line in required]
