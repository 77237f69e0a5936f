"""Validates stamps, and puts them on one clock."""
