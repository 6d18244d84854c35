"""The built-in classifiers: each module is one, under the module's name. See docs/classifiers.md.

A module has a `PROFILE` and a function `build`, whose keyword arguments are the classifier's
settings. The Snakefile imports them all, so slow imports belong inside the function that fits.
"""
