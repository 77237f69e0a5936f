"""Follows many moving objects through any detector's output."""
