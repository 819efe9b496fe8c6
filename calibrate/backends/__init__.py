"""Ways to run a model: on this machine, or behind an endpoint. Internal."""
