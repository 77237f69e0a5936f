"""Maps made from whole drives."""
