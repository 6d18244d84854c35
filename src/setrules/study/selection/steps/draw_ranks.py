"""Draw the critical-difference diagram of each ranking: a source of areas and a scope."""

from pathlib import Path

from setrules.base.tables import read_table, where
from setrules.plots.panels import empty_figure
from setrules.plots.ranks import critical_difference_figure
from setrules.plots.style import save_figure
from setrules.study.runner.kept import Kept
from setrules.study.selection.figures.saving import save_drawing
from setrules.study.selection.names import ALL, DATASET_MEANS, RANKING_TITLES
from setrules.study.selection.views import ranks_of

_SCOPE_TITLES = {ALL: "all cells pooled", DATASET_MEANS: "means per dataset"}


def main(
    *, ranks: Path, tests: Path, rankings: list[list[str]], figures: list[Path], kept: Kept
) -> None:
    rank_table, test_table = read_table(ranks), read_table(tests)
    for (source, scope), path in zip(rankings, figures, strict=True):
        own = ranks_of(rank_table, source, scope)
        if own.empty:
            save_figure(empty_figure("This run has no areas to rank here."), path)
            continue
        test = where(test_table, source=source, classifier=scope).iloc[0]
        cd = test["cd_nemenyi"] if test["cd_nemenyi"] > 0 else None
        title = f"{RANKING_TITLES[source]}: {_SCOPE_TITLES.get(scope, scope)} (N = {test['cases']})"
        save_drawing(kept, path, critical_difference_figure, own, cd, title)
