"""Policies, and what they are fed."""
