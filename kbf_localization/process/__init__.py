"""Process models: the state, and how it is carried through time."""
