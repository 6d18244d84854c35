"""The simulation of Jrad et al. (2008): its settings, and what each figure and table shows."""

from setrules.study.declaration import Caption, Study
from setrules.study.simulation.settings import Simulation

_SUBSTITUTE = " The Gaussians are a substitute for the paper's."
TABLES = {
    name: text + _SUBSTITUTE
    for name, text in {
        "simulation": "The width that each method selects, and how its rule performs.",
        "simulation_theory": "The best rule under the true densities.",
        "simulation_curves": "Each method's estimate of κ at each kernel width.",
        "simulation_multipliers": "A holdout's estimate of κ with each rule's multipliers in turn.",
        "simulation_draws": "Each method's result on each independent draw.",
        "simulation_summary": "Each method's bias, regret and broken limits over the draws.",
    }.items()
}
FIGURES = {
    "figures/paper2/figure1_partition.png": Caption(
        "The densities with the first draw, and the theoretical rule's answer at each point "
        "(Jrad et al.'s Fig. 1)." + _SUBSTITUTE,
        "A point cloud for each class, beside the plane divided by the set of classes that the "
        "rule answers with.",
    ),
    "figures/paper2/figure2_multipliers.png": Caption(
        "One half holdout's estimate of κ, computed with each rule's multipliers in turn "
        "(Jrad et al.'s Fig. 2). Rings mark the selected width." + _SUBSTITUTE,
        "Curves of estimated kappa against kernel width, each with its minimum ringed.",
    ),
    "figures/paper2/figure3_bootstrap.png": Caption(
        "The true κ and its two estimates by the bootstrap with 10 resamples, without and with "
        "bagging (Jrad et al.'s Fig. 3)." + _SUBSTITUTE,
        "Two panels of kappa against kernel width, each with the true curve and two estimates.",
    ),
    "figures/paper2/figure4_holdout.png": Caption(
        "The true and the estimated κ for two half holdouts of one sample, without and with "
        "bagging (Jrad et al.'s Fig. 4)." + _SUBSTITUTE,
        "Two panels of kappa against kernel width, one per holdout.",
    ),
    "figures/paper2/repeated_draws.png": Caption(
        "Bias, regret and broken limits over independent draws, with 95% intervals." + _SUBSTITUTE,
        "Three panels of dots and intervals, with a row per method and one for Scott's rule.",
    ),
}

STUDY = Study(
    "simulation",
    settings={"simulation": Simulation},
    tables=TABLES,
    figures=FIGURES,
    exhibits=("jrad_table1", "jrad_table1_bagged", "repeated_draws"),
    uses_datasets=False,
)
