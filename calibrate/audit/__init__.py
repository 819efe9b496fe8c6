"""Audits, in which people label a random sample of a scan. Internal."""
