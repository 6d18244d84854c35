"""Checking a fitted rule on later rows, once or again and again. No kind of rule is known here.

- `evidence.py`: the rows, and the `Promise` that each kind's `promises.py` makes of them.
- `drift.py`: the tests that need no labels.
- `betting.py`: the test of a promise that stays valid however often it is repeated.
- `history.py`: what one check hands to the next, and `seen_rows.py`: how it knows rows again.
- `check.py`: puts these together.
"""
