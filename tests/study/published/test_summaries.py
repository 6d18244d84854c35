"""Today's code makes the published summaries from the published rows.

A slice of the run verifies rows, but no table that sums over all datasets or draws.
"""

import numpy as np
import pytest

from setrules.study.benchmark import summary as benchmark
from setrules.study.benchmark.lineup import lineup_of
from setrules.study.constraints import summary as constraints
from setrules.study.published.comparison import Comparison
from setrules.study.published.results import published_results
from setrules.study.report.rules import aliases, described_rules
from setrules.study.selection.rankings import protocol_stages, rank_tables
from setrules.study.settings import Settings
from setrules.study.simulation.tables import summary_table


@pytest.fixture(scope="module")
def tables():
    return published_results().tables


def assert_published(rebuilt, tables):
    comparison = Comparison()
    for name, table in rebuilt.items():
        comparison.add(name, table, tables[name])
    assert comparison.tables == list(rebuilt)
    assert comparison.agrees, f"Run `make run publish`. {comparison.largest}"


def test_the_ranks_and_their_tests(tables):
    rebuilt = rank_tables(tables["nauc"], aliases(described_rules(Settings().all_rules)))
    assert_published(rebuilt | {"stages": protocol_stages(tables)}, tables)


def test_the_summary_over_draws(tables):
    assert_published({"simulation_summary": summary_table(tables["simulation_draws"])}, tables)


def test_the_leaderboard_and_its_tests(tables):
    lineup = lineup_of(Settings())
    rows = tables["benchmark"]
    control = rows["mean_size"].where(rows["method"] == lineup.controls[0])
    control = control.groupby([rows[key] for key in benchmark.TASK]).transform("max")
    rows = rows.assign(size_ratio=rows["mean_size"] / control, size_ratio_low=np.nan)
    board = benchmark._leaderboard(rows, lineup)
    # This count needs each split's size, which no table holds.
    board["tasks_lost"] = tables["benchmark_leaderboard"]["tasks_lost"]
    rebuilt = {"benchmark_leaderboard": board, "benchmark_pairs": benchmark._pairs(rows, lineup)}
    assert_published(rebuilt, tables)


def test_the_shares_of_broken_limits(tables):
    cells = tables["constraints_cells"]
    # Trials with each cell's counts and means give the same summary as the real ones.
    trials = cells.loc[cells.index.repeat(cells["trials"])]
    number = trials.groupby(level=0).cumcount()
    fitted = number < trials["fitted"]
    unmet = ~fitted & (number < trials["fitted"] + trials["unmet"])
    trials = trials.assign(outcome="", fitted=fitted, unmet=unmet, too_few_rows=~fitted & ~unmet)
    trials.loc[~fitted, ["broken", "exceeded", "clearly_exceeded"]] = np.nan
    trials = trials.reset_index(drop=True)
    rebuilt = {
        "constraints": constraints.overall(trials),
        "constraints_split": constraints.split(trials),
    }
    assert_published(rebuilt, tables)
