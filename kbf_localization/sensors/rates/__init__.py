"""Sensors of speed, turn rate and acceleration."""
