"""The first paper's tables beside ours, and the steps from its protocol to the held-out one."""

import re

import numpy as np

from setrules.base.tables import where
from setrules.base.text_table import TextTable
from setrules.base.wording import UNDEFINED, number, p_value, percent
from setrules.study.printed.tables import PRINTED_CLASSIFIER, printed_table
from setrules.study.report.verdicts import Tables
from setrules.study.selection.names import ALL, RANKING_TITLES, TABLE_2_RULES


def datasets(tables: Tables, sources: dict[str, str]) -> TextTable:
    printed = printed_table("le-capitaine-table1").set_index("dataset")
    rows = []
    for name, counts in tables["datasets"].set_index("dataset").iterrows():
        expected = printed.loc[name] if name in printed.index else counts
        cells = [
            f"{count:,}" + (f" (printed: {expected[key]:,})" if count != expected[key] else "")
            for key, count in counts.items()
        ]
        rows.append([name, sources.get(name, "your file"), *cells])
    headings = ["Dataset", "Source", "Training rows", "Test rows", "Classes", "Features"]
    caption = "The datasets, counted from the data (Le Capitaine's Table 1)."
    return TextTable(caption, headings, rows, labels=2)


def table_2(tables: Tables) -> dict[str, TextTable]:
    """For each classifier, our areas under the paper's protocol and the printed ones."""
    exhibits = {}
    paper = where(tables["nauc"], protocol="paper", rule=TABLE_2_RULES)
    for classifier, own in paper.groupby("classifier", sort=False):
        names = list(own["dataset"].unique())
        ours = own.pivot(index="rule", columns="dataset", values="nauc_grid")[names]
        printed = where(tables["table2"], classifier=classifier)
        printed = printed.pivot(index="rule", columns="dataset", values="printed")
        rows: list[list[str]] = []
        bold = set()
        for rule in (rule for rule in TABLE_2_RULES if rule in ours.index):
            best = np.flatnonzero(ours.loc[rule] >= ours.max() - 1e-12)
            bold |= {(len(rows), 2 + int(column)) for column in best}
            rows.append([rule, "ours", *(percent(x, 2) for x in ours.loc[rule])])
            if rule in printed.index:
                values = printed.loc[rule].reindex(names)
                rows.append(["", "printed", *(percent(x, 2) for x in values)])
        caption = f"Le Capitaine's Table 2 for {classifier}: nauc_grid in percent"
        if len(printed):
            caption += f", above the printed {PRINTED_CLASSIFIER[classifier]} rows"
        caption += ". Our best is bold. PE's λ is the best in hindsight on the scored rows."
        exhibits[classifier] = TextTable(caption, ["Rule", "", *names], rows, 2, bold)
    return exhibits


def table_3(tables: Tables) -> TextTable:
    printed = printed_table("le-capitaine-table3").replace({"classifier": {"ALL": ALL}})
    recomputed = where(tables["friedman"], source="printed").set_index("classifier")
    ours = where(tables["friedman"], source="paper").set_index("classifier")
    rows = []
    for block in printed.itertuples():
        compared = [c for c in ours.index if PRINTED_CLASSIFIER.get(c, c) == block.classifier]
        again = recomputed.loc[block.classifier]
        cells = [block.classifier, *map(number, (block.chi2, block.f, again["chi2"], again["f"]))]
        for classifier in compared:
            test = ours.loc[classifier]
            results = [number(test["chi2"]), number(test["f"]), p_value(test["p"])]
            rows.append([*cells, classifier, *results])
        if not compared:
            rows.append([*cells, *[UNDEFINED] * 4])
    headings = ["Block", "As printed|χ²", "As printed|F"]
    headings += ["From the printed Table 2|χ²", "From the printed Table 2|F"]
    headings += [f"Our run of the paper's protocol|{x}" for x in ("classifier", "χ²", "F", "p")]
    caption = "Friedman's χ² and Iman and Davenport's F for seven rules (Le Capitaine's Table 3)."
    return TextTable(caption, headings, rows, grouped=True)


def stages(tables: Tables) -> TextTable:
    rules = list(tables["stages"]["rule"].unique())
    rows: list[list[str]] = []
    bold = set()
    for (_, change), own in tables["stages"].groupby(["step", "change"]):
        ranks = own.set_index("rule")["mean_rank"].reindex(rules)
        bold |= {(len(rows), 2 + int(j)) for j in np.flatnonzero(ranks == ranks.min())}
        rows.append([change, str(own["cases"].iloc[0]), *map(number, ranks)])
    caption = "Mean ranks after each change. The best is bold."
    return TextTable(caption, ["Change", "Cells", *rules], rows, bold=bold)


def rank_tests(tables: Tables) -> TextTable:
    tests = where(tables["rank_tests"], source=("paper", "heldout", "extended"))
    rows = []
    for x in tests.itertuples():
        results = [number(x.chi2), number(x.f), p_value(x.p), number(x.cd), number(x.cd_nemenyi)]
        rows.append([RANKING_TITLES[x.source], x.classifier, str(x.cases), *results])
    headings = ["Areas", "Scope", "N", "χ²", "F", "p", "CD|Bonferroni-Dunn", "CD|Nemenyi"]
    # Each note goes on to count its own row's datasets, which one caption cannot hold.
    notes = " ".join(dict.fromkeys(re.sub(";.*", ".", note) for note in tests["note"].dropna()))
    caption = f"Friedman tests, with critical differences at 5%. {notes}".strip()
    return TextTable(caption, headings, rows, labels=2, grouped=True)
