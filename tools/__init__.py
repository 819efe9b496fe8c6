"""Scripts that run from the checkout."""
