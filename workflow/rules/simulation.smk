# The simulated study of Jrad et al. (2008): Parzen rules under constraints.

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


rule simulate:
    input:
        recipe=step(
            "simulation.simulate",
            truth_grid=settings.simulation.truth_grid,
            replicates=settings.simulation.replicates,
            scenario=SIMULATED,
            sampling=SAMPLING,
        ),
    output:
        result="data/simulation/draws/{draw}.npz",
    log:
        "logs/simulate/{draw}.log",
    threads: 1
    resources:
        mem_mb=simulation_memory(settings.simulation.replicates),
    params:
        files,
    shell:
        RUN_STEP


rule simulate_bagging:
    input:
        recipe=step(
            "simulation.simulate_bagging",
            replicates=bagging_replicates,
            scenario=SIMULATED,
            sampling=SAMPLING,
        ),
    output:
        result="data/simulation/bagging/{family}.npz",
    log:
        "logs/simulate_bagging/{family}.log",
    priority: 5
    threads: 1
    resources:
        mem_mb=lambda wildcards: simulation_memory(bagging_replicates(wildcards)),
    params:
        files,
    shell:
        RUN_STEP


rule simulation_tables:
    input:
        recipe=step(
            "simulation.simulation_tables", scenario=SIMULATED, version=settings.simulation.draws
        ),
        draws=expand(rules.simulate.output, draw=range(settings.simulation.draws)),
        bagging=expand(rules.simulate_bagging.output, family=["cv", "bootstrap", "holdout"]),
    output:
        tables=tables_of("simulation"),
    log:
        "logs/simulation_tables.log",
    threads: 1
    resources:
        mem_mb=memory(lambda size: 400 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP


rule simulation_figures:
    input:
        recipe=step("simulation.simulation_figures", scenario=SIMULATED),
        first_draw="data/simulation/draws/0.npz",
        tables=rules.simulation_tables.output.tables,
    output:
        figures=figures_of("simulation"),
        pdfs=pdfs(STUDIES["simulation"].figures),
    log:
        "logs/simulation_figures.log",
    threads: 1
    resources:
        mem_mb=memory(lambda size: 500 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP


rule simulation:
    """The simulated study alone: its tables and figures."""
    input:
        rules.simulation_tables.output.tables,
        rules.simulation_figures.output.figures,
