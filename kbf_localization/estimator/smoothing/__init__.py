"""Fixed-interval smoothing of a finished run."""
