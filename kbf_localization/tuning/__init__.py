"""`kbf tune`: each sensor's noise, calibration and delay, from a drive with no ground truth."""
