"""The built-in rules. Every module here is found, so a new rule needs no other file."""
