# The whole study. `snakemake --list-target-rules` names its parts; see docs/pipeline.md.

from pathlib import Path

from setrules.study.configuration import check_overrides, config_files, validated
from setrules.study.datasets.availability import Availability
from setrules.study.registry import STUDIES
from setrules.study.runner.archive import complete_archive
from setrules.study.runner.engine import Engine
from setrules.study.runner.folders import DEFAULT_FOLDERS, set_folders, set_own_folders
from setrules.study.runner.supervisor import Supervisor

engine = Engine(workflow)
check_overrides(engine.config_files, engine.config_assignments)
CONFIG_FILES = config_files(Path(workflow.snakefile).parent)
for path in CONFIG_FILES:

    configfile: path


pathvars:
    results="data",
    resources="<results>/raw",


set_folders({name: engine.pathvar(name) for name in DEFAULT_FOLDERS})
set_own_folders([*CONFIG_FILES, *engine.config_files])
settings = validated(config, [*CONFIG_FILES, *engine.config_files])
available = Availability(settings, checkpoints, engine.is_main_process)
supervisor = Supervisor(engine, available)
supervisor.attach()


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


complete_archive(engine, OWN_DATA)


onerror:
    supervisor.exit_if_stopped()


rule clean:
    """Delete every result. Downloads and your own files stay."""
    log:
        ".snakemake/clean.log",
    localrule: True
    shell:
        CLEAN
