"""All the rank tests of one table of scores, and what they show in plain words."""

import pandas as pd

from setrules.base.wording import counted, listed
from setrules.compare.ranks.friedman import best_first, friedman, rank_groups
from setrules.compare.ranks.posthoc import against, pairwise

FEW_DATASETS = 5


class RankComparison:
    """Friedman's test, then Bonferroni and Dunn's against a `control`, or else Nemenyi's."""

    def __init__(
        self, scores: pd.DataFrame, control: str | None, lower_is_better: bool, alpha: float
    ) -> None:
        merits = -scores if lower_is_better else scores
        self.control = control
        self.test = friedman(merits, alpha, exact_if_small=True)
        self.ranks = best_first(self.test.ranks)
        if control is None:
            self.posthoc = "Nemenyi"
            self.cd = self.test.cd_nemenyi
            self.pairs = pairwise(merits)
        else:
            self.posthoc = "Bonferroni-Dunn"
            self.cd = self.test.cd_bonferroni_dunn
            self.pairs = against(merits, control)
        if lower_is_better:  # back to the table's own units
            self.pairs["mean_difference"] = 0 - self.pairs["mean_difference"]

    @property
    def groups(self) -> list[list[str]]:
        """Methods that are not told apart: from each other, or if there is one, the control."""
        if self.control is None:
            return rank_groups(self.ranks, self.cd)
        gaps = (self.ranks - self.ranks[self.control]).abs()
        return [self.ranks.index[gaps < self.cd].tolist()]

    def conclusion(self) -> list[str]:
        """A few sentences for someone who does not know the tests."""
        level = f"at the {100 * self.test.alpha:g}% level"
        if self.test.significant:
            sentences = [f"The methods differ {level}. {self.leaders()}", self._standing()]
        elif self.ranks.nunique() == 1:
            sentences = ["All methods have the same mean rank, so none comes out ahead."]
        else:
            sentences = [
                f"Friedman's test finds no difference {level}. {self.leaders()} That may be "
                "chance, and it does not show that the methods are equally good."
            ]
            if (self.pairs["rank_gap"].abs() >= self.cd).any():
                sentences.append(
                    "A gap in rank reaches the critical difference, but that counts only after "
                    "Friedman's test has found a difference."
                )
        sentences.append(self._wilcoxon_summary())
        if self.test.n < FEW_DATASETS:
            sentences.append(f"With only {self.test.n} datasets, the critical difference is rough.")
        return sentences

    def _wilcoxon_summary(self) -> str:
        n_pairs = len(self.pairs)
        least_possible_p = n_pairs * 2 * 0.5**self.test.n  # one method wins on every dataset
        if least_possible_p >= self.test.alpha:
            return (
                f"Wilcoxon's test with Holm's correction needs more than {self.test.n} datasets "
                "to find a difference here, whatever the scores."
            )
        found = (self.pairs["p_wilcoxon_holm"] < self.test.alpha).sum()
        return (
            "Wilcoxon's test with Holm's correction, which also weighs the size of the "
            f"differences, separates {found} of {counted(n_pairs, 'pair')}."
        )

    def leaders(self) -> str:
        best = self.ranks.index[self.ranks == self.ranks.min()].tolist()
        return f"{listed(best)} {'has' if len(best) == 1 else 'share'} the best mean rank."

    def _standing(self) -> str:
        subject = self.ranks.index[0] if self.control is None else self.control
        gaps = self.ranks.drop(subject) - self.ranks[subject]
        standings = {
            "is better than": gaps[gaps >= self.cd],
            "is worse than": gaps[gaps <= -self.cd],
            "cannot be told apart from": gaps[gaps.abs() < self.cd],
        }
        clauses = [
            f"{verb} {listed(others.index)}" for verb, others in standings.items() if len(others)
        ]
        return f"By the {self.posthoc} test, {subject} {'. It '.join(clauses)}."
