"""Benchmarks, each side by side with a baseline. `make bench` runs them."""
