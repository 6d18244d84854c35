"""Checking a fitted rule on later rows."""
