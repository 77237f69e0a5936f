"""Weighted samples: particle sets, resampling and sequential Monte Carlo."""
