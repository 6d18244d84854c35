# The whole study. `snakemake --list-target-rules` names its parts; see docs/pipeline.md.

from pathlib import Path

from setrules.study.configuration import config_files, validated
from setrules.study.registry import STUDIES
from setrules.study.runner.faults import repeat_errors

for path in config_files(Path(workflow.snakefile).parent, workflow.overwrite_configfiles):

    configfile: path


settings = validated(config)


include: "workflow/rules/common.smk"
include: "workflow/rules/datasets.smk"
include: "workflow/rules/classifiers.smk"


for study in STUDIES:

    include: f"workflow/rules/{study}.smk"


include: "workflow/rules/report.smk"


rule all:
    """The studies that the settings ask for, and the report."""
    default_target: True
    input:
        rules.write_report.output,
        # Snakemake rebuilds a deleted file only if a target asks for it.
        [getattr(rules, study).input for study in settings.studies],
        rules.figures.input,
        rules.posteriors.input if settings.uses_datasets else [],


onstart:
    # In Snakemake 9.27 each finished job adds a timer that wakes the scheduler every second, for
    # the sake of a limit on submissions. That takes half a core, and one machine needs no limit.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    available.announce_missing()


onerror:
    repeat_errors(Path(path) for job in workflow.scheduler.failed for path in job.log)


rule clean:
    """Delete every result. Downloads and your own files stay."""
    localrule: True
    shell:
        "{PYTHON:q} -P -m setrules.study.runner.clean"
