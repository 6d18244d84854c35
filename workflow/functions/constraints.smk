# What rules/constraints.smk computes from the settings and the wildcards.


def classifiers_of(wildcards):
    return [classifier for _, classifier in settings.cells([wildcards.dataset])]


def parzen_results(wildcards):
    """The datasets with few enough classes, rows and features for the second paper's own rule."""
    names = [name for name in available.datasets() if name in ("vehicle", "segment", "satimage")]
    return expand(rules.fit_parzen.output, dataset=names)
