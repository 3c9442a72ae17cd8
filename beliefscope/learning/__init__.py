"""Training policies: tables in Numba, and networks through Stable-Baselines3."""
