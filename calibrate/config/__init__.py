"""Layered settings: validated, frozen, then passed down. Internal."""
