# From downloads, embedded copies and users' files to prepared arrays.

import re

from setrules.study.datasets.catalogue import CATALOGUE, SHARED
from setrules.study.datasets.availability import RAW, STATUS, Availability
from setrules.study.classifiers.demands import DATA_PRIORITY

available = Availability(settings, checkpoints, workflow.is_main_process)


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


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def own_files(definition):
    paths = (getattr(definition, key, None) for key in ("path", "test_path", "labels"))
    return list(filter(None, paths))


def own_file_memory(definitions, per_byte):
    return lambda wildcards: reading_memory(own_files(definitions[wildcards.dataset]), per_byte)


def own_file_step(name, definitions):
    """The recipe for a user's file, which holds a hash of its content: dates do not count."""

    def recipe(wildcards):
        own = definitions[wildcards.dataset]
        return step(name, watch=own_files(own), **own.model_dump())(wildcards)

    return recipe


# The downloads are not outputs, because Snakemake deletes a job's outputs before it runs it.
checkpoint fetch:
    input:
        recipe=available.fetch_recipe,
    output:
        status=STATUS,
    log:
        "logs/fetch/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(CATALOGUE),
    priority: DATA_PRIORITY
    localrule: True
    threads: 1
    resources:
        mem_mb=500,
    params:
        files,
    shell:
        RUN_STEP


rule prepare:
    input:
        recipe=step(
            "datasets.prepare",
            raw=lambda wildcards: RAW.format(dataset=wildcards.dataset),
            version=lambda wildcards: CATALOGUE[wildcards.dataset].fingerprint(),
        ),
        # Every source gives the same arrays, so a new source is no reason to rerun.
        status=ancient(STATUS),
    output:
        prepared="data/prepared/{dataset}.npz",
        description="data/prepared/{dataset}.json",
    log:
        "logs/prepare/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(SHARED),
    priority: DATA_PRIORITY
    threads: 1
    resources:
        mem_mb=1500,
    params:
        files,
    shell:
        RUN_STEP


use rule prepare as prepare_custom with:
    input:
        recipe=own_file_step("datasets.prepare_custom", settings.custom_datasets),
    log:
        "logs/prepare_custom/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(settings.custom_datasets),
    resources:
        mem_mb=own_file_memory(settings.custom_datasets, per_byte=30),


use rule prepare as prepare_posteriors with:
    input:
        recipe=own_file_step("datasets.prepare_posteriors", settings.custom_posteriors),
    log:
        "logs/prepare_posteriors/{dataset}.log",
    wildcard_constraints:
        dataset=one_of(settings.custom_posteriors),
    resources:
        mem_mb=own_file_memory(settings.custom_posteriors, per_byte=15),


rule datasets:
    """Get and prepare the datasets."""
    input:
        STATUS_FILES,
        for_datasets("data/prepared/{dataset}.npz"),
