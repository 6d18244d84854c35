"""The study's tables for a paper, each as one LaTeX float."""

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.study.benchmark import exhibits
from setrules.study.benchmark.lineup import Lineup
from setrules.study.benchmark.names import ALL_LEVELS, stem
from setrules.study.benchmark.standings import Standings
from setrules.study.report.latex import fitted_float
from setrules.study.report.verdicts import Tables

_MOST_COLUMNS = 7  # of the table by dataset, if the user has not chosen the methods


def all_floats(tables: Tables, lineup: Lineup, width: float) -> dict[str, str]:
    """LaTeX by the stem of its file. One that has nothing to show is left out."""
    own = [method.name for method in lineup.methods if method.own]
    return {
        name: fitted_float(name, table, width, emphasised=own)
        for name, table in _text_tables(tables, lineup).items()
        if table.rows
    }


def _text_tables(tables: Tables, lineup: Lineup) -> dict[str, TextTable]:
    if tables["benchmark"].empty:
        return {}
    standings = Standings(tables)
    found = {
        "recalibration": exhibits.recalibration(tables),
        "recalibration_losses": exhibits.losses(tables),
    }
    for scope in [*standings.levels, ALL_LEVELS]:
        found[stem("leaderboard", scope)] = exhibits.leaderboard(tables, scope, in_full=False)
        found[stem("benchmark_tests", scope)] = exhibits.tests(tables, scope, standings.control)
        found[stem("even_coverage", scope)] = exhibits.even_coverage(tables, scope)
    columns = _columns(standings, lineup)
    for scope in standings.levels:
        found[stem("by_dataset", scope)] = exhibits.by_dataset(tables, scope, columns)
    return found


def _columns(standings: Standings, lineup: Lineup) -> list[str]:
    """The chosen methods in their order, or else the user's, the controls and the next best.

    Those without a proof come last.
    """
    board = standings.board()
    names = [method.name for method in lineup.methods]
    if not lineup.chosen:
        featured = where(board, featured=True)
        first = [*where(featured, own=True).index, *lineup.controls]
        names = list(dict.fromkeys([*first, *featured.index]))[: max(_MOST_COLUMNS, len(first))]
    return sorted(names, key=lambda name: not board["proven"][name])
