"""The Python API: values in and estimates out, with no ROS and no bag."""
