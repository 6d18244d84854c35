"""Measuring rules on labelled rows, and testing which is best."""
