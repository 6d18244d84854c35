"""The study of Le Capitaine (2014): every rule on every dataset and classifier."""
