"""Policies that are tables of action values, and the kernels that their learners share."""
