"""Which methods a critical difference tells apart. Figures and text both take it from here."""

import pandas as pd


def best_first(ranks: pd.Series) -> pd.Series:
    """Sort mean ranks. Ties go by name, so that the order of a table's columns plays no part."""
    return ranks.sort_index(key=lambda names: names.astype(str)).sort_values(kind="stable")


def rank_groups(ranks: pd.Series, cd: float) -> list[list[str]]:
    """The largest groups whose mean ranks all differ by less than `cd`, best first.

    Groups may overlap. A method that differs from all others is a group of its own.
    """
    ordered = best_first(ranks)
    groups, reached = [], 0
    for start, rank in enumerate(ordered):
        end = int((ordered - rank < cd).sum())
        if end > reached:
            groups.append(ordered.index[start:end].tolist())
            reached = end
    return groups
