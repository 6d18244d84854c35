"""From a rule and a goal to a fitted rule, and its file."""
