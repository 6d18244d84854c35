"""Reading the leaderboard: which method leads, and which one to recommend."""

from dataclasses import dataclass

import pandas as pd

from setrules.base.tables import where
from setrules.study.benchmark.names import ALL_LEVELS, ALPHA
from setrules.study.report.verdicts import Tables


@dataclass(frozen=True)
class Standings:
    tables: Tables

    def board(self, scope: str = ALL_LEVELS) -> pd.DataFrame:
        """A row for each method, by its name, from the smallest sets to the largest."""
        return where(self.tables["benchmark_leaderboard"], scope=scope).set_index("method")

    @property
    def levels(self) -> list[str]:
        """The scopes of the single levels, such as "95%"."""
        scopes = self.tables["benchmark_leaderboard"]["scope"].unique()
        return [scope for scope in scopes if scope != ALL_LEVELS]

    @property
    def middle_level(self) -> str:
        return self.levels[(len(self.levels) - 1) // 2]

    @property
    def control(self) -> str:
        return self.board()["control"].iloc[0]

    @property
    def datasets(self) -> int:
        return self.board()["datasets"].iloc[0]

    def pair(self, method: str, control: str, scope: str = ALL_LEVELS) -> pd.Series:
        pairs = where(self.tables["benchmark_pairs"], scope=scope, first=method, second=control)
        return pairs.iloc[0]

    @property
    def can_test(self) -> bool:
        """Whether a method that wins on every dataset would pass the Holm-corrected test."""
        if len(self.board()) < 2:
            return False
        largest_family = self.board().drop(self.control)["proven"].value_counts().max()
        return largest_family * 2 * 0.5**self.datasets < ALPHA

    def field(self, proven: bool) -> pd.DataFrame:
        """The methods that may be recommended. An empty set is always wrong, so a method that can
        give one is among them only if the control can too, or if there is no other.
        """
        methods = where(self.board(), proven=proven)
        never_empty = where(methods, never_empty=True)
        if never_empty.empty or not self.board()["never_empty"][self.control]:
            return methods
        return never_empty

    def leader(self, proven: bool) -> str:
        return self.field(proven).index[0]

    def recommended(self, proven: bool) -> str:
        """The first control that the leader does not clearly beat, or else the leader."""
        leader = self.leader(proven)
        for control in self._controls(proven):
            if not self.clearly_beats(leader, control):
                return control
        return leader

    def untested(self, proven: bool) -> str:
        """The method to report where no test is possible: the last control, if there are several.

        That was fixed beforehand, whereas the leader of a few datasets is flattered by chance.
        """
        controls = self._controls(proven)
        if controls and controls[-1] != self.control:
            return controls[-1]
        return self.leader(proven)

    def _controls(self, proven: bool) -> list[str]:
        controls = self.tables["benchmark_pairs"]["second"].unique()
        return [control for control in controls if control in self.field(proven).index]

    def clearly_beats(self, method: str, control: str) -> bool:
        if method == control:
            return False
        pair = self.pair(method, control)
        return pair["p_wilcoxon_holm"] < ALPHA and pair["p_first_smaller"] > pair["p_equivalent"]

    def short_of_level(self) -> list[str]:
        """The methods whose mean coverage is below its level beyond noise."""
        board = where(self.tables["benchmark_leaderboard"], scope=tuple(self.levels))
        short = board[board["surplus_high"] < 0]
        return [f"{row.method} at {row.scope}" for row in short.itertuples()]
