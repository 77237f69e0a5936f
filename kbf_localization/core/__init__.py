"""Estimation maths that knows nothing of robots."""
