"""Every claim of the two papers, decided on one run's tables."""

import pandas as pd

from setrules.study.report.verdicts import Tables
from setrules.study.selection import claims_findings, claims_printed
from setrules.study.simulation import claims as claims_jrad

CLAIMS = (*claims_printed.CLAIMS, *claims_findings.CLAIMS, *claims_jrad.CLAIMS)


def decide_claims(tables: Tables) -> pd.DataFrame:
    rows = []
    for claim in CLAIMS:
        finding = claim.decide(tables)
        rows.append(
            {
                "paper": claim.paper,
                "claim": claim.text,
                "verdict": finding.verdict.value,
                "evidence": finding.evidence,
                "criterion": claim.criterion,
                "where": claim.where,
            }
        )
    return pd.DataFrame(rows)
