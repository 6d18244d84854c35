# The whole study. `snakemake --list-target-rules` names its parts; see docs/pipeline.md.

import sys
from pathlib import Path

from setrules.study.configuration import check_overrides, config_files, validated
from setrules.study.registry import STUDIES
from setrules.study.runner.supervisor import Supervisor

supervisor = Supervisor(workflow, report="reports/report.html", summary="reports/summary.txt")
supervisor.attach()

check_overrides(workflow.overwrite_configfiles, workflow.config_settings.config_args)
CONFIG_FILES = config_files(Path(workflow.snakefile).parent)
for path in CONFIG_FILES:

    configfile: path


settings = validated(config, [*CONFIG_FILES, *workflow.overwrite_configfiles])


include: "workflow/functions/common.smk"
include: "workflow/rules/step.smk"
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


onsuccess:
    if not sys.stderr.isatty():  # on a terminal the first notice still stands above the bar
        available.announce_missing()


onerror:
    supervisor.exit_if_stopped()


rule clean:
    """Delete every result. Downloads and your own files stay."""
    log:
        ".snakemake/clean.log",
    localrule: True
    shell:
        CLEAN
