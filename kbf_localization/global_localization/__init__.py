"""Finds the pose with no guess: at the start, and after the robot has been carried away."""
