"""The schemas of all that is written, and what can be done with a record alone. Internal."""
