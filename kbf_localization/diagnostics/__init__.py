"""What can be wrong, and the checks that need no filter."""
