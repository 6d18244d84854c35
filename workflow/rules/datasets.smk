# From downloads, embedded copies and users' files to prepared arrays.


include: "../functions/datasets.smk"


# The downloads are not outputs, because Snakemake deletes a job's outputs before it runs it.
checkpoint fetch:
    input:
        recipe=available.fetch_recipe,
    output:
        status=STATUS,
    log:
        "<logs>/fetch/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(CATALOGUE),
    priority: DATA_PRIORITY
    localrule: True
    resources:
        mem_mb=500,
    params:
        files,
    shell:
        RUN_STEP


# After a checkpoint Snakemake plans anew, and then forgets the missing outputs of the last jobs.
if asks_to_stop_early():
    engine.make_plain_rule(rules.fetch)


use rule run_step as prepare with:
    input:
        recipe=step(
            "datasets.prepare",
            raw=lambda wildcards: RAW.format(dataset=wildcards.dataset),
            version=lambda wildcards: CATALOGUE[wildcards.dataset].fingerprint(),
        ),
        # Every source gives the same arrays, so a new source is no reason to rerun.
        status=ancient(STATUS),
    output:
        prepared="<results>/prepared/{dataset}.npz",
        description="<results>/prepared/{dataset}.json",
    log:
        "<logs>/prepare/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(SHARED),
    priority: DATA_PRIORITY
    resources:
        mem_mb=1500,


use rule prepare as prepare_custom with:
    input:
        recipe=own_file_step("datasets.prepare_custom", settings.custom_datasets),
    log:
        "<logs>/prepare_custom/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(settings.custom_datasets),
    resources:
        mem_mb=own_file_memory(settings.custom_datasets, per_byte=30),


use rule prepare as prepare_posteriors with:
    input:
        recipe=own_file_step("datasets.prepare_posteriors", settings.custom_posteriors),
    log:
        "<logs>/prepare_posteriors/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(settings.custom_posteriors),
    resources:
        mem_mb=own_file_memory(settings.custom_posteriors, per_byte=15),


rule datasets:
    """Get and prepare the datasets."""
    input:
        STATUS_FILES,
        for_datasets("<results>/prepared/{dataset}.npz"),
