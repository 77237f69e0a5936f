"""The `kbf` command, one thin file a subcommand."""
