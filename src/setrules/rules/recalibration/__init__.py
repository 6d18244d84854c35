"""Maps from a model's posteriors to better ones, and how one is fitted and chosen."""
