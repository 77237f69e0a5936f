"""Each kind of sensor, as the estimator fuses it."""
