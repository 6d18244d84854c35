# The rule from which the others derive. docs/pipeline.md explains how to add one.


rule run_step:
    output:
        "data/jobs/{never}",
    log:
        "<logs>/{never}.log",
    wildcard_constraints:
        never=one_of([]),
    resources:
        mem_mb=memory(lambda size: 500 + 20 * size.input_bytes),
    params:
        files,
    shell:
        RUN_STEP
