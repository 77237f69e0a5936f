"""`tracker_node`."""
