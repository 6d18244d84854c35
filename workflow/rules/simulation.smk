# The simulated study of Jrad et al. (2008): Parzen rules under constraints.


include: "../functions/simulation.smk"


use rule run_step as simulate with:
    input:
        recipe=step(
            "simulation.simulate",
            truth_grid=settings.simulation.truth_grid,
            replicates=settings.simulation.replicates,
            scenario=SIMULATED,
            sampling=SAMPLING,
        ),
    output:
        result="<results>/simulation/draws/{draw}.npz",
    log:
        "<logs>/simulate/{draw}.log",
    resources:
        mem_mb=simulation_memory(settings.simulation.replicates),


use rule run_step as simulate_bagging with:
    input:
        recipe=step(
            "simulation.simulate_bagging",
            replicates=bagging_replicates,
            scenario=SIMULATED,
            sampling=SAMPLING,
        ),
    output:
        result="<results>/simulation/bagging/{family}.npz",
    log:
        "<logs>/simulate_bagging/{family}.log",
    priority: 5
    resources:
        mem_mb=lambda wildcards: simulation_memory(bagging_replicates(wildcards)),


use rule run_step as simulation_tables with:
    input:
        recipe=step(
            "simulation.simulation_tables", scenario=SIMULATED, version=settings.simulation.draws
        ),
        draws=expand(rules.simulate.output, draw=range(settings.simulation.draws)),
        bagging=expand(rules.simulate_bagging.output, family=["cv", "bootstrap", "holdout"]),
    output:
        tables=tables_of("simulation"),
    log:
        "<logs>/simulation_tables.log",


use rule run_step as simulation_figures with:
    input:
        recipe=step("simulation.simulation_figures", scenario=SIMULATED),
        first_draw="<results>/simulation/draws/0.npz",
        tables=rules.simulation_tables.output.tables,
    output:
        figures=figures_of("simulation"),
        pdfs=pdfs(STUDIES["simulation"].figures),
    log:
        "<logs>/simulation_figures.log",


rule simulation:
    """The simulated study alone: its tables and figures."""
    input:
        rules.simulation_tables.output.tables,
        rules.simulation_figures.output.figures,
