"""The results of the default run, and comparing a run with them. See docs/reproducibility.md."""
