"""`kbf convert`."""
