"""Sensors of the pose in the map frame."""
