"""Least-cost rules under several limits at once, for any classifier's posteriors."""
