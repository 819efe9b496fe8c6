"""Runs judges over sources and tallies their verdicts into a record. Internal."""
