"""What is known of the world: landmarks, and the map's place on the Earth."""
