"""Whether a leak gives a secret away: the signal-to-noise ratio, and correlation attacks."""
