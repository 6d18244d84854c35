"""The study's tables, formatted for the report."""
