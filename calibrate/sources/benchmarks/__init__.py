"""The named data sets: their catalogue, and a reader for each that is no plain table."""
