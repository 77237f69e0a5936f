"""What goes into the estimator and what comes out: measurements, estimates and diagnostics."""
