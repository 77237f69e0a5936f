"""Sensors of range and bearing to landmarks."""
