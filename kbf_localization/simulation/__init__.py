"""Scenarios with ground truth."""
