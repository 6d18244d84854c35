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

from setrules.base.storage import read_json, write_json

PACKAGE = Path(__file__).parents[2]
PARSED = Path(".snakemake/parsed")

# A shortcut for common libraries: the general look-up reads every installed package's file list.
DISTRIBUTIONS = {"sklearn": "scikit-learn", "yaml": "pyyaml", "PIL": "pillow"}


@cache
def fingerprint(*dotted_paths: str) -> dict[str, dict[str, str]]:
    """A hash for each source module that these names need, and the version of each library."""
    code: dict[str, str] = {}
    libraries = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    # The package's top only says where things are, and a new public name must rerun nothing.
    waiting, seen = list(dotted_paths), {"", "setrules"}
    while waiting:
        if (name := waiting.pop()) in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])  # importing a.b runs a first
        if source := _source_file(name):
            code[name], imported = _read_module(name, source)
            waiting.extend(imported)
        elif "." not in name:
            libraries |= _versions(_distributions(name))
    return {"code": dict(sorted(code.items())), "libraries": dict(sorted(libraries.items()))}


@cache
def content_hash(path: Path) -> str:
    """A hash of a file's bytes, or of the names and bytes of the files below a folder."""
    if path.is_dir():
        kept = [item for item in path.iterdir() if not item.name.startswith((".", "__pycache__"))]
        return short_hash(repr([(item.name, content_hash(item)) for item in sorted(kept)]))
    return file_hash(path)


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
    if top_level == "setrules" or folders.isdisjoint({"site-packages", "dist-packages"}):
        return ()
    if _installed(likely := DISTRIBUTIONS.get(top_level, top_level)):
        return (likely,)
    return tuple(importlib.metadata.packages_distributions().get(top_level, ()))


@cache
def _source_file(name: str) -> Path | None:
    top_level, *parts = name.split(".")
    if _distributions(top_level):
        return None
    for place in _locations(top_level):
        stem = place.joinpath(*parts)
        for path in (stem / "__init__.py", stem.parent / f"{stem.name.removesuffix('.py')}.py"):
            if path.is_file():
                return path
    return None


@cache
def _read_module(name: str, path: Path) -> tuple[str, list[str]]:
    """`_parse`, cached on disk: parsing would be a large part of a run with nothing to do."""
    key = (name, path.name, content_hash(path), content_hash(Path(__file__)), sys.version)
    parsed = PARSED / f"{short_hash(repr(key))}.json"
    if not parsed.exists():
        write_json(parsed, _parse(name, path))
    digest, imported = read_json(parsed)
    return digest, imported


def _parse(name: str, path: Path) -> tuple[str, list[str]]:
    """The hash of a module's syntax tree, and the dotted names that it imports."""
    try:
        tree = ast.parse(path.read_bytes(), filename=path)
    except SyntaxError:
        return content_hash(path), []  # the job that imports it will report the error
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    imported = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = package.rsplit(".", node.level - 1)[0] if node.level else ""
            origin = ".".join(filter(None, (parent, node.module)))
            imported += [f"{origin}.{alias.name}" for alias in node.names]
    return short_hash(ast.dump(tree)), imported


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Walk through the statements that run, and delete the others from the tree."""
    yield node
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        if block := getattr(node, field, None):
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
        if name not in versions and (found := _installed(name)):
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
