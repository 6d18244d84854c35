"""The headline results, which open the page and end a run on the terminal."""

import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pandas as pd

from setrules.base.wording import listed
from setrules.study.report.part import Part, Run
from setrules.study.report.verdicts import Verdict

_MOST_OWN_LINES = 6  # on the terminal; the page has them all


@dataclass(frozen=True)
class Opening:
    """`findings` are by study and `verdicts` by paper. If `own_first`, the user's results lead.

    The `advice` is that of the first study that gives any.
    """

    advice: list[tuple[str, str]]
    own: list[tuple[str, str]]
    findings: list[list[tuple[str, str]]]
    verdicts: dict[str, dict[Verdict, int]]
    own_first: bool

    @classmethod
    def of(cls, run: Run, parts: Collection[Part], claims: pd.DataFrame) -> "Opening":
        own = [x for part in parts for x in part.own_findings(run)]
        papers = dict.fromkeys(claim.paper for part in parts for claim in part.claims)
        counts = claims.groupby(["paper", "verdict"]).size()
        return cls(
            advice=next(filter(None, (list(part.advice(run)) for part in parts)), []),
            own=own,
            findings=[list(part.findings(run.tables, run.settings)) for part in parts],
            verdicts={
                paper: {v: counts[paper, v] for v in Verdict if (paper, v) in counts}
                for paper in papers
            },
            own_first=bool(own) and run.is_mostly_own,
        )

    def as_text(self) -> str:
        return "".join(
            textwrap.fill(f"{heading}: {text}", 100, initial_indent="- ", subsequent_indent="  ")
            + "\n"
            for heading, text in self._headlines()
        )

    def _headlines(self) -> Iterator[tuple[str, str]]:
        yield from self.own[:_MOST_OWN_LINES]
        if len(self.own) > _MOST_OWN_LINES:
            yield "More of your own", f"{len(self.own) - _MOST_OWN_LINES} more are in the report."
        yield from self.advice
        if self.own_first:
            return
        yield from (of_study[0] for of_study in self.findings if of_study)
        for paper, counts in self.verdicts.items():
            yield f"Claims of {paper}", listed(f"{n} {v}" for v, n in counts.items()) + "."
