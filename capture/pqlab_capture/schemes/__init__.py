"""What the host knows of each family: plain reference code, key layouts and experiments."""
