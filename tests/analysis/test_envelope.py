import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pqlab_analysis.scan import EnvelopeBuilder

t_values = st.floats(-500, 500) | st.sampled_from([-1e9, 1e9])
chunks = st.lists(st.tuples(st.integers(100, 199), t_values), max_size=20).map(sorted)


@settings(deadline=None)
@given(st.lists(chunks, max_size=4), st.integers(1, 150), st.sampled_from(["i8", "u4", "u8"]))
def test_each_bin_holds_the_extremes_of_its_samples(chunks, bins, dtype):
    builder = EnvelopeBuilder(100, 200, bins)
    for chunk in chunks:
        builder.add(np.array([c for c, _ in chunk], dtype), np.array([t for _, t in chunk]))
    envelope = builder.finish()

    assert len(envelope.low) <= bins
    assert (len(envelope.low) - 1) * envelope.width < 100 <= len(envelope.low) * envelope.width
    for index in range(len(envelope.low)):
        every = [t for chunk in chunks for c, t in chunk if (c - 100) // envelope.width == index]
        on_scale = [t for t in every if abs(t) < 1e9]
        for (low, high), t in ((envelope.low, envelope.high), every), (envelope.on_scale, on_scale):
            assert (low[index], high[index]) == (min(t, default=0), max(t, default=0))


@pytest.mark.parametrize(
    ("cycles", "message"),
    [([12, 11], "decrease"), ([9, 10], "window"), ([19, 20], "window"), ([10], "shape")],
)
def test_wrong_cycles_are_refused(cycles, message):
    with pytest.raises(ValueError, match=message):
        EnvelopeBuilder(10, 20).add(np.array(cycles), np.zeros(2))
