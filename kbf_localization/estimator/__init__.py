"""The estimator, and what keeps it in time order."""
