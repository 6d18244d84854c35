"""Comparing two runs' tables, value by value."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from setrules.base.wording import counted, listed
from setrules.study.published.overlap import Overlap
from setrules.study.published.results import Results
from setrules.study.registry import STUDIES

TOLERANCE = 5e-5  # half of the last digit that the report prints: 0.01 percentage points
PUBLISHED = "the published results"

# Rows are matched by these columns, and then by their order.
_KEYS = (
    *("protocol", "source", "scope", "dataset", "classifier", "draw"),
    *("rule", "method", "first", "second", "level"),
)
_LARGEST = 5  # differences that are kept


@dataclass(frozen=True)
class Difference:
    """A value is None where it is missing. `gap` is infinite unless both are numbers."""

    table: str
    row: str
    column: str
    ours: Any
    theirs: Any
    gap: float


@dataclass
class Comparison:
    """`compared` and `differing` count values. `left_out` names the rest, by reason."""

    tables: list[str] = field(default_factory=list)
    compared: int = 0
    differing_by_table: Counter[str] = field(default_factory=Counter)
    largest: list[Difference] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def differing(self) -> int:
        return self.differing_by_table.total()

    @property
    def agrees(self) -> bool:
        return self.compared > 0 and self.differing == 0

    def in_one_line(self, other: str = PUBLISHED) -> str:
        if not self.compared:
            return f"Nothing can be compared with {other}."
        tables = counted(len(self.tables), "table")
        values = f"{self.compared:,} {'comparable ' if self.left_out else ''}values in {tables}"
        if self.agrees:
            return f"Agrees with {other}: all {values}."
        return f"Differs from {other} in {self.differing:,} of {values}."

    def reasons(self) -> list[str]:
        """A sentence for each reason to leave something out."""
        return [f"Not compared, as {why}: {listed(what)}." for why, what in self.left_out.items()]

    def add(self, name: str, ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
        """Compare a table. A row or column that only one run has is a difference."""
        keys = [key for key in _KEYS if key in ours and key in theirs]
        ours, theirs = _keyed(ours, keys).align(_keyed(theirs, keys))
        values = int((ours.notna() | theirs.notna()).to_numpy().sum())
        if not values:
            return
        self.tables.append(name)
        self.compared += values
        for column in ours:
            gaps = _gaps(ours[column], theirs[column])
            self.differing_by_table += Counter({name: int(np.count_nonzero(gaps > TOLERANCE))})
            for row in np.argsort(-gaps, kind="stable")[:_LARGEST]:
                if gaps[row] > TOLERANCE:
                    found = Difference(
                        table=name,
                        row=ours.index[row],
                        column=column,
                        ours=_plain(ours[column].iloc[row]),
                        theirs=_plain(theirs[column].iloc[row]),
                        gap=gaps[row],
                    )
                    self.largest.append(found)
        # Numbers come first, since a changed text mostly quotes one of them.
        self.largest.sort(key=lambda found: (np.isinf(found.gap), -found.gap))
        del self.largest[_LARGEST:]


def compare_results(ours: Results, theirs: Results) -> Comparison:
    comparison = Comparison()
    overlaps = {}
    for name, study in STUDIES.items():
        has_run = [name in results.provenance["settings"]["studies"] for results in (ours, theirs)]
        if all(has_run):
            overlaps[name] = Overlap.of(study, ours.provenance, theirs.provenance)
            _compare_study(comparison, name, overlaps[name], ours, theirs)
        elif any(has_run):
            comparison.left_out["only one run has them"].append(f"the tables of {name}")
    if not comparison.left_out and not any(overlap.obstacle() for overlap in overlaps.values()):
        comparison.add("claims", ours.tables["claims"], theirs.tables["claims"])
    else:
        comparison.left_out["they rest on all tables"].append("the verdicts on the papers' claims")
    return comparison


def _compare_study(
    comparison: Comparison, study: str, overlap: Overlap, ours: Results, theirs: Results
) -> None:
    if overlap.other_settings:
        comparison.left_out[str(overlap.obstacle())].append(f"the tables of {study}")
        return
    for name in STUDIES[study].tables:
        if name not in ours.tables or name not in theirs.tables:
            comparison.left_out["only one run has them"].append(f"{name}.csv")
        elif obstacle := overlap.obstacle(ours.tables[name]):
            comparison.left_out[obstacle].append(f"{name}.csv")
        else:
            comparison.add(
                name,
                overlap.shared_rows(ours.tables[name]),
                overlap.shared_rows(theirs.tables[name]),
            )
    for rows in _unshared_rows(overlap):
        reason = "one run lacks them or defines them otherwise"
        comparison.left_out[reason].append(f"{rows} in {study}")


def _unshared_rows(overlap: Overlap) -> Iterator[str]:
    for kind, names in overlap.unshared.items():
        if len(names) > 3:
            yield f"the rows of {counted(len(names), kind)}"
        elif names:
            yield f"the rows of the {kind}{'s' if len(names) > 1 else ''} {listed(sorted(names))}"


def _keyed(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The table indexed by a name for each row, such as "heldout, vowel, nb, ha, row 2"."""
    names = pd.Series("", index=table.index, dtype=str)
    for key in keys:
        names += table[key].fillna("").astype(str) + ", "
    numbers = names.groupby(names).cumcount() + 1
    return table.drop(columns=keys).set_axis(names + "row " + numbers.astype(str))


def _gaps(ours: pd.Series, theirs: pd.Series) -> np.ndarray:
    """The distance of two numbers. Other values are at 0 if equal, and else at infinity."""
    equal = (ours.astype(object) == theirs.astype(object)) | (ours.isna() & theirs.isna())
    numbers = [pd.to_numeric(values, errors="coerce").astype(float) for values in (ours, theirs)]
    return (numbers[0] - numbers[1]).abs().fillna(np.inf).mask(equal, 0.0).to_numpy()


def _plain(value: Any) -> Any:
    return None if pd.isna(value) else value
