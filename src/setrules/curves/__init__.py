"""Curves of coverage against mean set size, their areas, and the quality of sets."""
