"""The study of Le Capitaine (2014): its settings, and what each figure and table shows."""

from setrules.study.declaration import Caption, Cells, Study
from setrules.study.sections import Section, Share
from setrules.study.selection.names import ALL, DATASET_MEANS, RANKING_TITLES, rank_figure

ILLUSTRATIONS = {
    "figures/paper1/figure1_rejection.png": Caption(
        "Three ways not to name one class, on a toy problem (Le Capitaine's Fig. 1). The upper row "
        "is a cut along the dotted line. (a) Distance rejection gives no class where the mixture "
        "density is below h; the black border comes from one threshold per class. (b) Chow's rule "
        "names one class or all. (c) Ha's rule keeps the top class and every other above t.",
        "Curves along a line and maps of the plane for distance rejection, Chow's rule and Ha's "
        "rule. The last two put bands of several classes along the class borders.",
    ),
    "figures/paper1/figure2_equivalence.png": Caption(
        "The equivalence E(0.5, y), PE's measure of how alike two posteriors are, for six values "
        "of λ (Le Capitaine's Fig. 2). Only λ = 1 is symmetric about 0.5. The values "
        "\N{MINUS SIGN}∞, 0 and 1 give the rules ha, lc and horiuchi.",
        "Six curves over y from 0 to 1. For finite λ each peaks at 1 where y is 0.5, more sharply "
        "for lower λ.",
    ),
    "figures/paper1/figure3_toy_problem.png": Caption(
        "The toy problem (Le Capitaine's Fig. 3): (a) 500 rows of each class, (b) the true "
        "posteriors as colours. Two printed covariances are not symmetric, so each is averaged "
        "with its transpose.",
        "A scatter plot of three overlapping classes, beside a map of their regions.",
    ),
    "figures/paper1/figure4_first_order.png": Caption(
        "Equivalence of the two largest posteriors (Le Capitaine's Fig. 4). PE selects a second "
        "class where it exceeds t.",
        "Six grey maps with bright bands along the class borders, which widen as λ grows.",
    ),
    "figures/paper1/figure5_second_order.png": Caption(
        "Equivalence of the second and third posteriors (Le Capitaine's Fig. 5). PE selects a "
        "third class where both this and the value in the figure above exceed t.",
        "Six grey maps: black but for one spot at negative λ, white with dark bands at positive λ.",
    ),
    "figures/paper1/figure6_area.png": Caption(
        "The area is the blue part of the grey box, here for Ha's rule on a toy problem "
        "(Le Capitaine's Fig. 6). The grid of thresholds cuts the curve's corner at large sizes.",
        "A curve of coverage against mean set size, with the area under it shaded.",
    ),
}

SUMMARY_FIGURES = {
    "figures/paper1/figure7_rank_gaps.png": Caption(
        "By how many mean ranks the row's rule leads the column's, per classifier, under the "
        "paper's protocol (Le Capitaine's Fig. 7). The best rule is on top, with its mean rank in "
        "brackets. A frame marks a lead that reaches the Bonferroni-Dunn critical difference (CD).",
        "Matrices of signed rank differences between rules, one per classifier.",
    ),
    "figures/paper1/figure8_rank_gaps.png": Caption(
        "The same over all cells (Le Capitaine's Fig. 8): for the printed table, for our run of "
        "the paper's protocol, and on held-out rows.",
        "Matrices of signed rank differences between rules, one per source of areas.",
    ),
    "figures/selection/differences.png": Caption(
        "Our areas minus those printed in Le Capitaine's Table 2, in points. A frame marks a "
        "dataset on which the five fixed rules and PE all match. The colours stop at ±30.",
        "A heat map per classifier, with a row per rule and a column per dataset.",
    ),
    "figures/selection/stages.png": Caption(
        "Mean ranks as the protocol changes, one thing at a time. PE* has this run's reading.",
        "One line per rule, tracing its mean rank from the paper's protocol to the held-out one.",
    ),
    "figures/selection/grid_step.png": Caption(
        "The area on finer and finer grids of thresholds, and the exact area, averaged over the "
        "datasets. The paper states no grid; the dotted step, 0.01, is the one that gives its "
        "printed values.",
        "One panel per classifier, with a line per fixed rule of area against grid step.",
    ),
    "figures/selection/lambda.png": Caption(
        "PE's area against λ, averaged over the datasets, under the paper's protocol. Dots mark "
        "the maxima.",
        "One panel per classifier, with the exact area and the grid area against λ.",
    ),
    "figures/selection/threshold_area.png": Caption(
        "The paper's eq. (43) and the exact area against how many classes a rule selects, averaged "
        "over the cells. The rule “everything” always selects all classes.",
        "Two scatter plots with a point per rule. Selecting everything scores 100% by eq. (43) "
        "and 50% by the exact area.",
    ),
    "figures/selection/pe_star.png": Caption(
        "Readings of PE* (the space of the neighbours, and what a row with no feasible λ takes), "
        "on the paper's classifiers and the datasets with a test part. The bound is given each "
        "scored row's true label: it is not a rule, and it is never ranked.",
        "A strip of areas per reading of PE*, with the printed values and the bound below.",
    ),
    "figures/selection/error_reject.png": Caption(
        "Chow's rule on held-out rows: errors fall as more rows are rejected.",
        "One panel per dataset, with a falling curve per classifier.",
    ),
    "figures/selection/gains.png": Caption(
        "What each rule covers beyond ha with sets of the same mean size, on held-out rows. Each "
        "dot is one cell. The mean and the median differ where a few cells gain much.",
        "A strip of dots per rule around a line at zero, sorted by mean gain.",
    ),
}

# One of each is drawn for every dataset and classifier, in this folder of figures/.
CELL_FIGURES = {
    "coverage": Caption(
        "Coverage against mean set size on held-out rows, for the first paper's rules.",
        "Rising curves of coverage against mean set size, one for each of the first paper's rules",
    ),
    "later_rules": Caption(
        "The same for later rules, beside ha. Markers are rules with one operating point.",
        "Rising curves of coverage against mean set size, for ha and the later rules",
    ),
    "reliability": Caption(
        "Accuracy against the top posterior. Larger dots hold more rows; lines skip bins of under "
        "ten.",
        "A reliability diagram, on which calibrated posteriors follow the diagonal",
    ),
}
RANKS_FIGURE = Caption(
    "Critical-difference diagram of the rules' mean ranks.",
    "The rules on an axis of mean rank, with bars joining those that are not told apart",
)

TABLES = {
    "datasets": "Table 1 of the first paper, counted from the data.",
    "classifiers": "Accuracy, log loss and calibration error, before and after calibration.",
    "nauc": "The three areas of every rule, dataset and classifier, under both protocols.",
    "intervals": "Paired bootstrap intervals for each area and its difference from that of ha.",
    "operating_points": "Coverage at given mean sizes, and mean size at given coverages.",
    "set_quality": "Utilities, empty and single sets, and worst-class coverage at one mean size.",
    "guarantees": "What calibrated thresholds achieve on rows that they were not calibrated on.",
    "error_reject": "The error of Chow's rule against its reject rate.",
    "table2": "Table 2 of the first paper, as printed and as measured.",
    "friedman": "Table 3 of the first paper, for the printed areas and under both protocols.",
    "rank_tests": "Every Friedman test, with those on datasets' means and on all rules.",
    "ranks": "Mean ranks and mean areas.",
    "pairwise": "Nemenyi, Bonferroni-Dunn and signed-rank tests for every pair of rules.",
    "against_ha": "The same tests with ha as the control.",
    "stages": "Mean ranks after each change of protocol.",
    "lambdas": "The lambda that PE used in each fold.",
    "lambda_sweep": "PE's areas at each lambda, measured in hindsight on the scored rows.",
    "grid_steps": "The area on finer and finer grids of thresholds.",
    "threshold_areas": "Eq. (43) beside the share of classes that a rule selects.",
    "formula_checks": "PE's distance from its special cases, and the range of eq. (26).",
    "pe_star_readings": "PE*'s exact area on held-out rows, under both readings of `infeasible`.",
    "pe_star_variants": "Readings of PE*, and a bound that is given the true label.",
}


def rank_figures(cells: Cells) -> dict[str, tuple[str, str]]:
    """The path of each critical-difference diagram, with the source and scope of its ranking."""
    ours = dict.fromkeys(classifier for _, classifier in cells)
    printed = ("LB", "QB", "MLP", "SVM")
    return {
        rank_figure(source, scope): (source, scope)
        for source in RANKING_TITLES
        for scope in (ALL, DATASET_MEANS, *(printed if source == "printed" else ours))
    }


def _more_figures(cells: Cells) -> list[str]:
    of_cells = [f"figures/{kind}/{'/'.join(cell)}.png" for kind in CELL_FIGURES for cell in cells]
    return [*rank_figures(cells), *of_cells]


class Guarantee(Section):
    coverage: Share = 0.95
    confidence: Share = 0.95


STUDY = Study(
    "selection",
    settings={"guarantee": Guarantee},
    tables=TABLES,
    figures=ILLUSTRATIONS | SUMMARY_FIGURES,
    more_figures=_more_figures,
    exhibits=(
        *("table1_datasets", "table2_areas", "table3_friedman", "stages", "rank_tests", "rankings"),
        *("classifiers", "calibration", "cells", "operating_points", "set_quality", "guarantees"),
        *("local_rule", "pe_star_readings"),
    ),
    reserved_names=(ALL, DATASET_MEANS, DATASET_MEANS.replace(" ", "_")),
)
