"""Drives the estimator from messages, for the nodes and the commands alike."""
