"""Runs that were not simulated here: logged from a program, or imported from files."""
