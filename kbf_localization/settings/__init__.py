"""Every parameter, defined once."""
