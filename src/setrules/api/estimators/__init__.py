"""The scikit-learn estimators, and what they need to work with that library."""
