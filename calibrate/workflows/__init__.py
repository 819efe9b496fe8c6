"""What the commands do from start to end: run, judge, fit and recheck. Internal."""
