"""What `kbf check`, `kbf convert` and `kbf tune` do."""
