"""Builds static pages from records. Its public surface is the `site-builder` command."""
