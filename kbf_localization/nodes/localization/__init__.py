"""`ekf_node`, `ukf_node` and `mcl_node`."""
