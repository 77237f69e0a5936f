"""Parameter files to settings and back."""
