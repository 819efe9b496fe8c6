"""The record alone: its schema, how it is stored, and how its figures are derived and checked. Internal."""
