# Training and calibration. Every decision rule works from what these rules cache.


include: "../functions/classifiers.smk"


use rule run_step as train with:
    input:
        recipe=step(
            "classifiers.train",
            settings=lambda wildcards: settings.of_classifier(wildcards.classifier),
            model=model,
            seed_name=seed_name,
            code=model_code,
            **FOLDS,
        ),
        prepared="<results>/prepared/{dataset}.npz",
    output:
        paper="<results>/posteriors/{dataset}/{classifier}/paper.npz",
        heldout="<results>/posteriors/{dataset}/{classifier}/heldout.npz",
    log:
        "<logs>/train/{dataset}/{classifier}.log",
    priority: lambda wildcards: training_priority(wildcards.dataset, model(wildcards))
    resources:
        mem_mb=lambda wildcards, input: training_memory(
            size_of(wildcards, input), outer_folds(wildcards), model(wildcards)
        ),


use rule run_step as neighbours with:
    input:
        recipe=step("classifiers.neighbours", **FOLDS),
        prepared="<results>/prepared/{dataset}.npz",
    output:
        paper="<results>/neighbours/{dataset}/paper.npz",
        heldout="<results>/neighbours/{dataset}/heldout.npz",
    log:
        "<logs>/neighbours/{dataset}.log",
    priority: lambda wildcards: training_priority(wildcards.dataset)
    resources:
        mem_mb=lambda wildcards, input: neighbours_memory(
            size_of(wildcards, input), outer_folds(wildcards)
        ),


rule posteriors:
    """Train every classifier on every dataset, and cache the posteriors."""
    input:
        STATUS_FILES,
        for_cells("<results>/posteriors/{dataset}/{classifier}/{protocol}.npz", protocol=PROTOCOLS),
