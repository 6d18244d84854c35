"""CSV tables of results."""

from pathlib import Path

import pandas as pd

from setrules.base.storage import damaged, write_text
from setrules.base.text import spreadsheet_safe, with_line_feeds

# These hold names, which stay text even if a user calls a dataset "2024" or "NA".
_NAME_COLUMNS = ("dataset", "classifier", "rule", "method", "first", "second")


def write_table(path: Path, frame: pd.DataFrame) -> None:
    """Write a frame without its index. An undefined value is an empty cell."""
    safe = frame.rename(columns=lambda name: spreadsheet_safe(str(name)))
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map(lambda x: spreadsheet_safe(x) if isinstance(x, str) else x)
    text = safe.to_csv(index=False, float_format="%.12g", lineterminator="\r\n")
    write_text(path, with_line_feeds(text))


def read_table(path: Path) -> pd.DataFrame:
    """Read what `write_table` wrote."""
    try:
        frame = pd.read_csv(
            path, dtype=dict.fromkeys(_NAME_COLUMNS, str), keep_default_na=False, na_values=[""]
        )
    except ValueError as error:
        raise damaged(path, error) from error
    if frame.empty:  # with no rows to tell by, pandas would take the numbers' columns for text
        return frame.astype(dict.fromkeys(frame.columns.difference(_NAME_COLUMNS), float))
    for name in frame.columns.intersection(_NAME_COLUMNS):
        frame[name] = frame[name].str.replace(r"^'(?=\s*[=+\-@])", "", regex=True)
    return frame


def where(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows in which each named column has the value, or one of the values in a tuple."""
    for column, value in values.items():
        table = table[table[column].isin(value if isinstance(value, tuple) else [value])]
    return table
