# What rules/simulation.smk computes from the settings and the wildcards.

from setrules.study.simulation.settings import SCENARIO

SIMULATED = settings.simulation.model_dump(include=SCENARIO)

# The number of draws is in no draw's recipe, so asking for more keeps those that are made.
SAMPLING = {
    "seed": settings.seed,
    **settings.simulation.model_dump(include={"rows_per_class", "sigmas", "grid"}),
}


def bagging_replicates(wildcards):
    if wildcards.family == "holdout":
        return settings.simulation.holdout_replicates
    return settings.simulation.replicates


def simulation_memory(replicates):
    """For each row its kernels and its place in each bag, and for each cell its options."""
    own = settings.simulation
    rows, grid = own.rows_per_class * len(own.means), max(own.grid, own.truth_grid)
    per_row = 40 * len(own.sigmas) * grid + 200 * replicates
    return 300 + (per_row * rows + 50 * 2 ** len(own.means) * grid**2) // 10**6
