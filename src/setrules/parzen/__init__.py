"""Least-cost rules under performance constraints (Jrad, Grall-Maës and Beauseroy 2008)."""
