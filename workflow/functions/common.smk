# What all the rules share.

import re

from setrules.study.datasets.memory import memory, reading_memory, size_of
from setrules.study.runner.captions import all_captioned, captioned, pdfs
from setrules.study.runner.commands import CLEAN, RUN_STEP, files
from setrules.study.runner.fingerprint import PACKAGE
from setrules.study.runner.recipes import step


def one_of(names):
    """A wildcard constraint. With no names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"


def movable(path):
    """A path in reports/, as one that follows the pathvar of that name."""
    return f"<reports>/{path.removeprefix('reports/')}"


def table_files(study):
    """The caption of each of a study's tables, by its path."""
    return {movable(path): text for path, text in STUDIES[study].table_files.items()}


def tables_of(study):
    """A study's tables as a rule's outputs."""
    return all_captioned(table_files(study), study.capitalize())


def figures_of(study, paths=None):
    """A study's figures, or these of them, as a rule's outputs."""
    figures = STUDIES[study].figures
    return [captioned(path, figures[path].text, study.capitalize()) for path in paths or figures]


def figure_files(studies, wildcards):
    paths = []
    for study in map(STUDIES.get, studies):
        cells = available_cells(wildcards) if study.uses_datasets else []
        paths += [*study.figures, *study.more_figures(cells)]
    return paths


wildcard_constraints:
    dataset="[^/]+",
    classifier="[^/]+",
    protocol="paper|heldout",
    draw=r"\d+",
