"""Tests that compare several methods over several datasets."""
