"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from setrules.base.errors import InputError
from setrules.base.text_table import TextTable
from setrules.base.wording import printable
from setrules.cli.progress import end_progress

_WIDEST_PROSE = 100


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


def print_table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print names in the first column and numbers in the others. No cell is cut or wrapped."""
    end_progress()
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, header in enumerate(headers):
        table.add_column(Text(printable(header)), justify="right" if position else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=10_000).print(table)


def show(table: TextTable) -> None:
    say(f"\n{table.caption}\n")
    print_table(table.headings, table.rows)
    if table.notes:
        say("\n" + " ".join(table.notes))


def print_json(content: Any) -> None:
    from setrules.base.storage import plain

    end_progress()
    print(json.dumps(plain(content), indent=2, allow_nan=False))


def check_outputs(outputs: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Raise, before any work is done, if an output cannot or must not be written."""
    for output in outputs:
        nearest = next(path for path in (output, *output.parents) if path.exists())
        if nearest != output:
            if not nearest.is_dir():
                raise InputError(f"{nearest} is a file, and a folder is needed for {output}.")
        elif output.is_dir():
            raise InputError(f"{output} is a folder. The output needs the name of a file.")
        elif not output.is_file():
            raise InputError(f"{output} is a device or a pipe. The output must be a plain file.")
        elif any(path.exists() and output.samefile(path) for path in inputs):
            raise InputError(f"{output} is an input of this command. Choose another output.")
        # Outputs are put in place by renaming, which would not heed a write-protected file.
        if not os.access(nearest, os.W_OK):
            raise InputError(f"{nearest} is write-protected. Choose another output.")
