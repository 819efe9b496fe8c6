"""Step 1: find the records that a site is built from, and refuse one that fails its check."""
