"""One file to a command. Each parses its options, calls one workflow, and prints the result.

A command imports its workflow inside its function, so that `--help` and the other commands do not wait for it.
"""
