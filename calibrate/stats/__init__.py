"""Pure functions over counts and arrays. Internal."""
