"""The Gazebo hall and its robot."""
