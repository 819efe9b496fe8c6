"""What every judge has: a spec, a place in the registry, and the contract that it is held to."""
