"""Benchmarks, users' files and scanners' logs, each read as a `Source` of items. Internal."""
