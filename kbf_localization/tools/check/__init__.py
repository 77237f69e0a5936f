"""`kbf check`."""
