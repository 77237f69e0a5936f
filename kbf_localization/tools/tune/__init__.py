"""`kbf tune`."""
