"""What the back ends share: rings and their bounds, constants, and the writers of C and Thumb-2."""
