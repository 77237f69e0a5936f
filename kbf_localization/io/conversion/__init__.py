"""A robot_localization parameter file to `Settings`, with an account of what was changed or left behind."""
