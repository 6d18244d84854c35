"""The file in which `check --history` keeps its history."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from setrules.base.errors import InputError
from setrules.base.storage import write_json
from setrules.cli import outputs
from setrules.fitting.monitoring.history import damaged


@dataclass(frozen=True)
class HistoryFile:
    """A history's path, and its bytes when the check began, or None if the check starts it."""

    path: Path
    found: bytes | None

    @classmethod
    def at(cls, path: Path, inputs: Sequence[Path]) -> Self:
        # The check itself refuses what is not this rule's history, whatever --force says.
        outputs.check_outputs({path: lambda _: True}, inputs, force=False)
        return cls(path, _bytes_of(path))

    def content(self) -> Any:
        if self.found is None:
            return {}
        try:
            content = json.loads(self.found)
        except (ValueError, RecursionError) as error:
            raise damaged("it is not JSON") from error
        if content is None:
            raise damaged("it holds nothing")
        return content

    def write(self, history: Any) -> None:
        if _bytes_of(self.path) != self.found:
            raise InputError(
                f"{self.path} changed during this check, as if another were running. These rows "
                "were not added: check them again."
            )
        write_json(self.path.resolve(), history)


def _bytes_of(path: Path) -> bytes | None:
    resolved = path.resolve()
    return resolved.read_bytes() if resolved.exists() else None
