"""The Duckietown driving task."""
