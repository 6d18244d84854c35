# What rules/report.smk computes from the settings and the wildcards.

from setrules.study.classifiers.settings import DESCRIPTIONS
from setrules.study.report.rules import described_rules

STUDY_TABLES = [path for name in settings.studies for path in table_files(name)]
STUDY_STATUS = status_files(settings.datasets_of_run)


def study_descriptions(wildcards):
    prepared = filter(settings.is_shared, available.among(settings.datasets_of_run))
    return expand("<results>/prepared/{dataset}.json", dataset=list(prepared))


def study_figures(wildcards):
    return figure_files(settings.studies, wildcards)
