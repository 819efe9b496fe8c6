"""The judges, one to a file. Internal."""
