"""What each kind of sensor should read, given the state."""
