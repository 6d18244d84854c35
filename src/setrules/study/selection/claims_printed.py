"""Claims of Le Capitaine 2014 that concern its printed formulas and tables."""

from setrules.base.tables import where
from setrules.base.wording import counted, listed, number, percent, with_interval
from setrules.study.printed.tables import printed_table
from setrules.study.report.verdicts import (
    Claims,
    Finding,
    Tables,
    any_of,
    graded,
    require,
    verdict,
    within,
)
from setrules.study.selection.leads import over_datasets
from setrules.study.selection.names import ALL, FIXED_RULES, PAPER
from setrules.study.selection.views import TOLERANCE, agreeing_cells, on_test_parts, ranks_of

CLAIMS = Claims(PAPER)


@CLAIMS.add(
    "Table 1",
    "The datasets have the stated numbers of rows, classes and features.",
    "Reproduced if all counts agree on every dataset; partly if on at least half of them.",
    "datasets",
)
def dataset_sizes(tables: Tables) -> Finding:
    printed = printed_table("le-capitaine-table1").set_index("dataset")
    ours = where(tables["datasets"], dataset=tuple(printed.index)).set_index("dataset")
    require(len(ours), "one of the paper's datasets")
    differs = ours[printed.columns] != printed.loc[ours.index]
    details = [
        f"{name} has {ours.loc[name, column]} {column} (printed: {printed.loc[name, column]})"
        for (name, column), different in differs.stack().items()
        if different
    ]
    agree = ~differs.any(axis=1)
    evidence = f"All four counts agree on {agree.sum()} of {counted(len(agree), 'dataset')}"
    return Finding(graded(agree.mean()), f"{'; '.join([evidence, *details])}.")


@CLAIMS.add(
    "Props. 4 to 6",
    "PE contains the rules of Ha, LC and Horiuchi as special cases.",
    "Reproduced if φ at λ = \N{MINUS SIGN}1e9, 1e-12 and 1 is within 1e-6 of those rules', "
    "away from ties and zeros; partly if some of the three are.",
    "formula_checks",
)
def special_cases(tables: Tables) -> Finding:
    gaps = tables["formula_checks"][["ha_gap", "lc_gap", "horiuchi_gap"]].max()
    return Finding(
        verdict((gaps <= 1e-6).all(), partly=(gaps <= 1e-6).any()),
        f"On the scored rows of {counted(len(tables['formula_checks']), 'cell')}, the largest gap "
        f"between PE's φ and that of the three rules is {gaps.max():.0e}.",
    )


@CLAIMS.add(
    "Eq. (26)",
    "The normalised entropy lies in the unit interval.",
    "Reproduced if it does so on every scored row.",
    "formula_checks",
)
def entropy_range(tables: Tables) -> Finding:
    checks = tables["formula_checks"]
    low, high = checks["entropy_min"].min(), checks["entropy_max"].max()
    return Finding(
        verdict(low >= 0 and high <= 1),
        f"As printed, eq. (26) ranges from {number(low)} to {number(high)} on our posteriors. "
        "This study uses the mean of \N{MINUS SIGN}p ln p over the selected classes instead.",
    )


@CLAIMS.add(
    "Table 2",
    "The five fixed rules and PE have the printed areas.",
    "A cell agrees if each rule is within its tolerance in points ("
    + ", ".join(f"{rule} {points:g}" for rule, points in TOLERANCE.items())
    + "), with nb for LB. These and the entropy's form were chosen with the printed values in "
    "view. Reproduced if every cell agrees; partly if some do.",
    "table2",
)
def table_2_values(tables: Tables) -> Finding:
    agrees = agreeing_cells(tables["table2"])
    require(len(agrees), "a dataset, a classifier and a rule of Table 2")
    found = agrees[agrees].reset_index().groupby("classifier", sort=False)["dataset"]
    which = "; ".join(f"{classifier} on {listed(datasets)}" for classifier, datasets in found)
    evidence = f"{agrees.sum()} of {counted(len(agrees), 'cell')} within tolerance"
    evidence += f": {which}." if which else "."
    rows = where(tables["table2"], rule=tuple(TOLERANCE)).set_index(["classifier", "dataset"])
    if len(ha := where(rows[rows.index.isin(agrees.index[agrees])], rule="ha")):
        evidence += f" There ha is within {percent(ha['difference'].abs().max(), 2)} points."
    if not agrees.all():
        gap = rows.loc[rows.index.isin(agrees.index[~agrees]), "difference"].abs().mean()
        evidence += (
            f" The other cells differ by {percent(gap)} points on average. The paper does not "
            "give its preprocessing or its classifiers' settings."
        )
    return Finding(verdict(agrees.all(), partly=agrees.any()), evidence)


@CLAIMS.add(
    "Section 5.1",
    "The LB rows are those of a linear Bayes classifier.",
    "Reproduced if, for the fixed rules, they are at least as close to lb as to nb.",
    "table2",
)
def linear_bayes_rows(tables: Tables) -> Finding:
    rows = where(tables["table2"], classifier=("lb", "nb"), rule=FIXED_RULES).dropna()
    gaps = rows["difference"].abs().groupby(rows["classifier"]).mean()
    require(len(gaps) == 2, "both lb and nb, on one of the paper's datasets")
    return Finding(
        verdict(gaps["lb"] <= gaps["nb"]),
        f"The printed LB rows differ from linear Bayes by {percent(gaps['lb'])} points on "
        f"average, and from naive Bayes by {percent(gaps['nb'])}. Section 5.3 of the paper once "
        "writes NB for them.",
    )


@CLAIMS.add(
    "Table 2",
    "PE* has the printed areas.",
    "Reproduced if some reading that sees no scored label comes within 1 point of the printed "
    "mean, on datasets with a test part; partly if within 3.",
    "table2",
    "pe_star_variants",
    "datasets",
)
def pe_star_values(tables: Tables) -> Finding:
    printed = on_test_parts(where(tables["table2"], rule="pe_star"), tables["datasets"]).dropna()
    require(len(printed), "pe_star on one of the paper's datasets with a test part")
    variants = where(tables["pe_star_variants"], uses_true_label=False)
    variants = variants.merge(printed[["dataset", "classifier", "printed"]])
    variants["gap"] = variants["nauc_grid"] - variants["printed"]
    by_reading = variants.set_index("dataset").groupby(["neighbours", "infeasible"])
    readings, target = by_reading["nauc_grid"].mean(), printed["printed"].mean()
    gaps = [over_datasets(gap) for _, gap in by_reading["gap"]]
    close, near = (any_of(within(gap, bound) for gap in gaps) for bound in (0.01, 0.03))
    nearest = min(gaps, key=lambda gap: abs(gap[0]))
    return Finding(
        verdict(close, partly=near),
        f"On {counted(len(printed), 'cell')} with a test part the printed mean is "
        f"{percent(target)}. Our {len(readings)} readings of Algorithms 1 and 2 give "
        f"{percent(readings.min())} to {percent(readings.max())}. The nearest differs by "
        f"{with_interval(*nearest)} points, with its 95% interval. Other readings are possible.",
    )


@CLAIMS.add(
    "Table 3",
    "The Friedman statistics follow from Table 2.",
    "Reproduced if all five rows agree to 0.01 when recomputed from the printed areas; partly "
    "if at least half do.",
    "friedman",
)
def table_3_follows(tables: Tables) -> Finding:
    printed = printed_table("le-capitaine-table3").replace({"classifier": {"ALL": ALL}})
    both = printed.merge(where(tables["friedman"], source="printed"), on="classifier")
    agree = ((both["chi2_x"] - both["chi2_y"]).abs() < 0.01) & (
        (both["f_x"] - both["f_y"]).abs() < 0.01
    )
    details = [
        f" For {row.classifier}, Table 2 gives χ² = {number(row.chi2_y)} and F = {number(row.f_y)}"
        f" (printed: {number(row.chi2_x)} and {number(row.f_x)})."
        for row in both[~agree].itertuples()
    ]
    return Finding(graded(agree.mean()), f"{agree.sum()} of {len(agree)} agree.{''.join(details)}")


@CLAIMS.add(
    "Section 5.3",
    "In the printed table, PE* is significantly better wherever the text says so.",
    "The text says so of the fixed rules per classifier, and of all rules overall, where it "
    "calls the gap to PE almost the CD. Reproduced if every gap reaches the Bonferroni-Dunn "
    "CD; partly if half do.",
    "friedman",
    "ranks",
)
def printed_gaps_suffice(tables: Tables) -> Finding:
    short, total = [], 0
    for test in where(tables["friedman"], source="printed").itertuples():
        ranks = ranks_of(tables["ranks"], "printed", test.classifier)
        rivals = ranks.drop(["pe_star"] if test.classifier == ALL else ["pe_star", "pe"])
        gaps = rivals - ranks["pe_star"]
        total += len(gaps)
        short += [
            f"{rule} under {test.classifier} (gap {number(gap)}, CD {number(test.cd)})"
            for rule, gap in gaps[gaps < test.cd].items()
        ]
    evidence = f"{total - len(short)} of these {total} gaps reach the critical difference."
    if short:
        evidence += f" PE* falls short against {listed(short)}."
    return Finding(graded(1 - len(short) / total), evidence)
