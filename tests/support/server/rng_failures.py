"""How the firmware reports each failure of the simulated RNG: its status, and words of its text."""

from pqlab_capture.device.protocol import Status

RNG_FAILURES = {
    "seed": (Status.RANDOM_FLAGGED, "flagged a"),
    "clock": (Status.RANDOM_FLAGGED, "flagged a"),
    "late": (Status.RANDOM_LATE, "was late"),
    "stuck": (Status.RANDOM, "repeats itself"),
}
