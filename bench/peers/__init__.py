"""Times probpath beside the tools that people would otherwise use. See docs/benchmarks.md."""
