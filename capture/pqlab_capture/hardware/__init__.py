"""Real benches: serial ports, ChipWhisperer scopes, and programming through them."""
