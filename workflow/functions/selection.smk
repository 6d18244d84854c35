# What rules/selection.smk computes from the settings and the wildcards.

from setrules.rules.registry import resolve_rule
from setrules.study.classifiers.registry import EXTERNAL
from setrules.study.report.rules import aliases, described_rules
from setrules.study.selection import declaration as shown
from setrules.study.selection.names import PROTOCOLS

CHOSEN = [(choice, resolve_rule(**choice)) for choice in settings.all_rules]
ALIASES = aliases(described_rules(settings.all_rules))
RANK_FIGURES = shown.rank_figures(settings.cells(settings.all_datasets))
TRAINED = [name for name in settings.all_datasets if name not in settings.custom_posteriors]


def rules_step(name, learns, **more):
    """The recipe of a job that measures the rules that learn, or the others."""
    own = [(choice, rule) for choice, rule in CHOSEN if rule.learns == learns]
    return step(
        name,
        parts={"rules": [choice for choice, _ in own], **more},
        code=[rule.module for _, rule in own],
        seed=settings.seed,
        settings=settings.model_dump(include={"thresholds", "bootstrap", "guarantee"}),
    )


def measuring_memory(size):
    """A row has a place in a batch of resamples, and for PE* a size at each threshold."""
    per_row = 5000 + 30 * settings.thresholds
    return 500 + 2 * size.input_bytes + per_row * size.rows + 110 * size.posteriors


def if_needed(need, paths):
    return paths if any(need in rule.needs for _, rule in CHOSEN) else []


def by_protocol(pattern):
    return expand(pattern, protocol=PROTOCOLS, allow_missing=True)


def by_classifier(pattern, classifiers):
    return expand(pattern, classifier=classifiers, allow_missing=True)


def cell_figures(kind, classifiers):
    paths = by_classifier(f"figures/{kind}/{{dataset}}/{{classifier}}.png", classifiers)
    captions = dict.fromkeys(paths, shown.CELL_FIGURES[kind].text)
    return all_captioned(captions, "Datasets and classifiers")


def coverage_figures(classifiers):
    paper_rules = cell_figures("coverage", classifiers)
    later_rules = cell_figures("later_rules", classifiers)
    return dict(
        paper_rules=paper_rules, later_rules=later_rules, pdfs=pdfs(paper_rules + later_rules)
    )


def reliability_figures(classifiers):
    figures = cell_figures("reliability", classifiers)
    return dict(figures=figures, pdfs=pdfs(figures))
