"""Recipes, fingerprints and the job runner. It knows no study."""
