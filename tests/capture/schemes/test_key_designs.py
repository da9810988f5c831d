"""The experiments on the handling of a masked key do what they claim."""

import numpy as np
import pytest

from pqlab_capture.campaign.classes import Classes
from pqlab_capture.campaign.firmware_feed import find_feed, load_row, read_row
from pqlab_capture.errors import TargetError
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from pqlab_capture.targets import connect
from pqlab_capture.values import run_on_values

each_family = pytest.mark.parametrize("scheme", ["lightsaber", "ml-kem-512", "ml-dsa-44"])


@pytest.fixture(scope="module")
def target():
    return connect()


@each_family
@pytest.mark.parametrize("fixed", [None, "extreme"])
def test_without_replay_only_the_fixed_key_is_sound(target, scheme, fixed, rng):
    inputs = Classes(3, fixed, False).inputs(EXPERIMENTS[f"{scheme}.check-sk"])
    check = target.device.find(scheme, "check-sk", masked=True)
    for klass, valid in enumerate((b"\1", b"\0")):
        key = inputs.draw(3, klass, range(1))["sk"].tobytes()
        assert run_on_values(target.device, check, {"sk": key}, rng).outputs == {"valid": valid}


@each_family
@pytest.mark.parametrize("design", ["keygen-seed", "check-sk", "refresh-key"])
def test_a_random_secret_gives_what_the_design_expects(target, scheme, design):
    experiment = EXPERIMENTS[f"{scheme}.{design}"]
    inputs = Classes(3, None, False).inputs(experiment)
    operation, feed = find_feed(target, experiment, inputs, masked=True, masks=True)
    values, rows = feed.draw(0, 1, range(1))
    load_row(target.device, operation, feed, rows.tobytes())
    target.device.prepare(operation, replay=bool(feed.script))
    target.device.start()
    target.device.finish()
    row = read_row(target.device, operation, feed)
    feed.check(values, row, 0)
    with pytest.raises(TargetError):
        feed.check(values, np.zeros_like(row), 0)
