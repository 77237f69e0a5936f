"""Serialized messages to measurements."""
