"""The logs of other safety scanners."""
