"""A unicycle among landmarks. It is also the world of every run that a user logs or imports."""
