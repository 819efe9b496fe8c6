"""One file to a job: run, judge, fit, verify, errors and the Python functions. Each reads from top to bottom."""
