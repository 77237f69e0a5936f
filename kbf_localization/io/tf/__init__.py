"""The TF tree."""
