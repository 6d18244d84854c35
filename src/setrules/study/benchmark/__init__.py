"""The benchmark: which rule, and what before it? See docs/benchmark.md."""
