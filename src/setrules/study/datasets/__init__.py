"""The nine datasets and users' own: sources, readers and folds."""
