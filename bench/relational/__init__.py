"""The experiments and benchmarks of probpath relational."""
