"""Builds static pages from records. Its public surface is the `site-builder` command.

build.py takes a site through the folders in this order: load, models, sentences, render, write. The folder reports
has the standalone pages of scans, comparisons, audits and drift studies.
"""
