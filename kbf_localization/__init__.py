"""Localization from IMU, wheel odometry and ranges to landmarks."""
