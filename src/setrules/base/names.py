"""Looking things up by the names that users type, and listing names in messages."""

import difflib
import importlib
import sys
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from setrules.base.errors import InputError


def some_of(items: Iterable[str], most: int = 10, separator: str = ", ") -> str:
    """A list for a message, cut short so that one about 1,000 classes stays readable."""
    texts = list(items)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return separator.join(texts[:most]) + rest


def loosely(name: str) -> str:
    """A key for a name that ignores its case, its spaces and a final full stop."""
    key = "".join(unicodedata.normalize("NFKC", name).casefold().split())
    return key.removesuffix(".") or key


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error that offers the nearest valid name and lists the others."""
    valid = list(known)
    message = f"Unknown {kind} {name!r}."
    folded = {candidate.lower(): candidate for candidate in valid}
    if nearest := difflib.get_close_matches(name.lower(), folded, n=1, cutoff=0.3):
        message += f" Did you mean {folded[nearest[0]]!r}?"
    return InputError(f"{message} Valid: {', '.join(valid) or 'none'}.")


def import_object(dotted_path: str) -> Any:
    """Import `module.attribute`. As with `python -m`, the module may be in the current folder."""
    module_name, _, attribute = dotted_path.rpartition(".")
    if not module_name or module_name.startswith("."):
        raise InputError(f"{dotted_path!r} is not a dotted path such as my_module.my_function.")
    folder = str(Path.cwd())
    is_added = folder not in sys.path
    if is_added:
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise InputError(f"Cannot import {dotted_path}: {type(error).__name__}: {error}") from error
    finally:
        if is_added:
            sys.path.remove(folder)
    if not hasattr(module, attribute):
        public = [name for name in dir(module) if not name.startswith("_")]
        raise unknown_name(f"name in {module_name}", attribute, public)
    return getattr(module, attribute)
