"""EKF-SLAM: landmarks that are placed while driving."""
