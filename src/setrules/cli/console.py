"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from setrules.base.text_table import TextTable
from setrules.base.wording import printable
from setrules.cli.progress import end_progress

_WIDEST_PROSE = 100
_STDOUT = 1
_STDERR = 2


def say(text: str = "") -> None:
    """Print a paragraph of the result, wrapped if a person is reading it."""
    end_progress()
    text = printable(text)
    if sys.stdout.isatty():
        width = min(shutil.get_terminal_size().columns, _WIDEST_PROSE)
        text = "\n".join(textwrap.fill(line, width) for line in text.split("\n"))
    print(text)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show(table: TextTable) -> None:
    """Print a table with its caption and notes, if it has any."""
    if table.caption:
        say(f"\n{table.caption}\n")
    if table.rows:
        _print_cells(table)
    if table.rows and table.notes:
        say()
    for text in table.notes:
        say(text)


def _print_cells(table: TextTable) -> None:
    """Names stand on the left and numbers on the right. No cell is cut or wrapped."""
    end_progress()
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, heading in enumerate(table.headings):
        is_label = position < table.labels
        grid.add_column(Text(printable(heading)), justify="left" if is_label else "right")
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=10_000).print(grid)


def print_json(content: Any) -> None:
    from setrules.base.storage import plain

    end_progress()
    print(json.dumps(plain(content), indent=2, allow_nan=False))


@contextmanager
def diverting_prints() -> Iterator[None]:
    """Send to standard error what a user's own rule prints, so that it cannot spoil a result.

    The file descriptor is diverted too, for compiled libraries and child processes.
    """
    results = sys.stdout
    results.flush()
    saved = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        results.flush()
        os.dup2(saved, _STDOUT)
        os.close(saved)
