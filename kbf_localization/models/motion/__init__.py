"""How the base moves."""
