"""What else is checked of a target: known answers, constant time, cycles and memory."""
