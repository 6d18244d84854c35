# What rules/datasets.smk computes from the settings and the wildcards.

from setrules.study.configuration import FILE_KEYS
from setrules.study.datasets.catalogue import CATALOGUE, SHARED
from setrules.study.datasets.availability import raw_folder
from setrules.study.classifiers.demands import DATA_PRIORITY
from setrules.study.runner.options import asks_to_stop_early

RAW = str(raw_folder("{dataset}"))
STATUS = "<results>/sources/{dataset}.json"


def status_files(datasets):
    return expand(STATUS, dataset=available.published(datasets))


STATUS_FILES = status_files(settings.all_datasets)


def available_cells(wildcards):
    """The (dataset, classifier) pairs of this run.

    A job that gathers them has this list in its recipe: their order is that of a table's rows,
    which Snakemake ignores, and without its own records it misses a shorter list too.
    """
    return settings.cells(available.datasets())


def for_datasets(pattern, **others):
    """An input function: the pattern's file for each dataset that can be had."""
    return lambda wildcards: expand(pattern, dataset=available.datasets(), **others)


def for_cells(pattern, **others):
    """An input function: the pattern's file for each cell, in the order of available_cells."""
    return lambda wildcards: [
        path
        for dataset, classifier in available_cells(wildcards)
        for path in expand(pattern, dataset=dataset, classifier=classifier, **others)
    ]


def own_files(definition):
    paths = (getattr(definition, key, None) for key in FILE_KEYS)
    return list(filter(None, paths))


OWN_DEFINITIONS = [*settings.custom_datasets.values(), *settings.custom_posteriors.values()]
OWN_DATA = [path for definition in OWN_DEFINITIONS for path in own_files(definition)]


def own_file_memory(definitions, per_byte):
    return lambda wildcards: reading_memory(own_files(definitions[wildcards.dataset]), per_byte)


def own_file_step(name, definitions):
    """The recipe for a user's file, which holds a hash of its content: dates do not count."""

    def recipe(wildcards):
        own = definitions[wildcards.dataset]
        return step(name, watch=own_files(own), **own.model_dump())(wildcards)

    return recipe
