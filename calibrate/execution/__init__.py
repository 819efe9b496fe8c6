"""Runs a judge over many items: in batches, through the cache, here or on a cluster. Internal."""
