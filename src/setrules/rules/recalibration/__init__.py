"""Maps from a model's posteriors to better ones, and the rule that applies one first."""
