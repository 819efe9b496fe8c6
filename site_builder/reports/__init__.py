"""The standalone pages that `site-builder report` makes: one file for what each kind says, and page.py to render."""
