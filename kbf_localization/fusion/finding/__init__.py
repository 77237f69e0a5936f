"""Finding the pose with no guess: at the start, and after being lost."""
