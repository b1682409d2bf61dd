"""Measures the figures in docs/benchmarks.md."""
