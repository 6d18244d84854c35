"""A table whose cells are already text, for the terminal, a page or LaTeX."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class TextTable:
    """The first `labels` columns name a row, and `bold` holds (row, column) pairs.

    If `grouped`, a heading "Group|name" stands under its group. `notes` go below the table.
    """

    caption: str
    headings: list[str]
    rows: list[list[str]]
    labels: int = 1
    bold: Collection[tuple[int, int]] = ()
    grouped: bool = False
    notes: Sequence[str] = ()

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each group's name and number of columns; empty if the headings have no groups."""
        names = (heading.rpartition("|")[0] for heading in self.headings)
        return [(name, len(list(run))) for name, run in groupby(names)] if self.grouped else []

    @property
    def names(self) -> list[str]:
        """The headings without their groups."""
        return [text.rpartition("|")[2] if self.grouped else text for text in self.headings]
