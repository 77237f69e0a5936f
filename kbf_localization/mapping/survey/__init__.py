"""Batch SLAM: the landmarks and the path that best fit a whole drive."""
