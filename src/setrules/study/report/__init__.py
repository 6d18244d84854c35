"""The HTML report and its verdicts."""
