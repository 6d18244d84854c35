"""From a goal and labelled rows to a fitted rule, and its file.

The user's rows are the calibration rows. Some may teach a map, or a rule that learns. The others
are the cutting rows, on which the goal is met. Where rows come in groups, such as a patient's, a
guarantee counts groups, and "units" means groups or else rows. `rules.rows` describes the rows.

There are three kinds of rule, each in a folder: `threshold`, `limits` and `triage`. A kind has

- `goal.py`, whose `Goal` says what was asked and fits the rule, and `goal_for_refit`;
- `rule.py`, whose `Selector` gives rows their sets, and whose `SavedRule` is its file;
- `certificate.py`, with the statistics behind its guarantee, if it has one;
- `promises.py`, which tests that guarantee on later rows.

To add a kind, write that folder and list its `SavedRule` in `kinds.py`. `fit(goal, rows)` then
gives a `FittedRule` that recalibrates, predicts, saves and checks as the others do. For users to
reach it, follow `fit_triage` in `api/fitting.py`, and name it among the layers in pyproject.toml.
"""
