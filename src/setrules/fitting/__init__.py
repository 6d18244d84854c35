"""From a goal and labelled rows to a fitted rule, and its file.

There are three kinds of rule, each in a folder: `threshold`, `limits` and `triage`. A kind has

- `goal.py`, whose `Goal` says what was asked and fits the rule;
- `certificate.py`, with the statistics behind its guarantee;
- `rule.py`, whose `Selector` gives rows their sets, and whose `SavedRule` is its file;
- `promises.py`, which tests the guarantee on later rows.

To add a kind, write that folder and list its `SavedRule` in `kinds.py`. `fit(goal, rows)` then
gives a `FittedRule` that recalibrates, predicts, saves and checks as the others do.
"""
