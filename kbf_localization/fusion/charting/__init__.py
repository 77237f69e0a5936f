"""Maps landmarks while the filter runs."""
