"""A function of a user's own ELF: its description, and the simulated chip that follows from it."""
