"""Worlds: scenarios, dynamics, rewards, projections and sensors."""
