"""Classifiers and their calibration."""
