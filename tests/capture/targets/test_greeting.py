"""A greeting starts anew after a corrupt or a lost frame, but not if the target never answers."""

import pytest

from pqlab_capture.device.channel import CorruptReplyError
from pqlab_capture.errors import TargetError
from pqlab_capture.targets import SimulatedLink, open_link
from pqlab_capture.targets.greeting import greet


class FaultyLink(SimulatedLink):
    """Replaces the replies to some requests, counted from 1."""

    def __init__(self, spoilt, replacement):
        super().__init__(open_link().machine)
        self.spoilt, self.replacement, self.requests = spoilt, replacement, 0
        self.pending = None

    def write(self, data):
        self.requests += 1
        self.pending = self.replacement if self.requests in self.spoilt else None
        if self.pending is None:
            super().write(data)

    def read(self, timeout):
        if self.pending is None:
            return super().read(timeout)
        reply, self.pending = self.pending, b""
        return reply


@pytest.mark.parametrize("replacement", [b"", b"\x02\x01\0"], ids=["lost", "corrupt"])
def test_five_spoilt_greetings_are_survived(replacement):
    link = FaultyLink(range(5, 30, 5), replacement)
    assert "saber" in greet(link).schemes


def test_the_sixth_is_an_error():
    with pytest.raises(CorruptReplyError):
        greet(FaultyLink(range(5, 35, 5), b"\x02\x01\0"))


def test_a_silent_target_is_greeted_once():
    link = FaultyLink(range(1000), b"")
    with pytest.raises(TargetError, match="did not answer the greeting"):
        greet(link)
    assert link.requests < 12  # what six greetings would need at the least
