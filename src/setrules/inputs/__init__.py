"""Checking the arrays that users pass, and reading new rows as a rule's own were read."""
