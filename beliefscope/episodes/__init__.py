"""The step loop and its recordings."""
