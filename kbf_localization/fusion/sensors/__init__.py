"""One file a sensor kind: it judges readings, keeps their calibration and noise, and feeds them to the filter."""
