"""The classifiers' names. Each is a module that is imported only when it is used.

A job thus pays for no other classifier's imports, and editing one classifier reruns only that one.
"""

CLASSIFIER_MODULES = {
    "lb": "setrules.study.classifiers.lb",
    "nb": "setrules.study.classifiers.nb",
    "qb": "setrules.study.classifiers.qb",
    "mlp": "setrules.study.classifiers.mlp",
    "svm": "setrules.study.classifiers.svm",
}
EXTERNAL = "external"
CALIBRATIONS = ("pairwise", "sigmoid", "temperature", "isotonic", "none")


def classifier_module(name: str) -> str:
    """The module whose `build(**settings)` makes the classifier. Any other name is a user's."""
    if name == EXTERNAL:
        return "setrules.study.classifiers.external"
    return CLASSIFIER_MODULES.get(name, "setrules.study.classifiers.custom")
