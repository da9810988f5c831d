"""Holds a campaign's short cut, from one snapshot, equal to the full path over the UART."""

import numpy as np

from pqlab_capture import draws
from pqlab_capture.campaign.firmware_feed import read_row
from pqlab_capture.campaign.simulated.firmware_subject import prepare_operation, send_run
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect
from pqlab_sim.lockstep import Lockstep, Recording

SEED = 11


def assert_snapshot_equals_uart(image=None, name="keccak.sha3-512", masked=True, stage=None):
    experiment = find_experiment(name)
    inputs = Inputs(experiment, SEED, None, False)
    subject = prepare_operation(
        experiment, inputs, masked=masked, masks=True, stage=stage, image=image
    )
    rows = subject.feed.draw(SEED, 1, range(3))[1]
    numbers = draws.trace_numbers(1, range(3))
    fast = survey(subject, Recording(), SEED).run(
        SEED, numbers, rows, keep_outputs=True, keep_traces=True
    )
    assert not np.array_equal(fast.traces[0], fast.traces[1])

    # One session takes every trace in turn, as a board would.
    target = connect(image=image)
    operation = target.device.find(experiment.scheme, experiment.operation, masked)
    target.machine.watch_stages(target.device.marker_address)
    nothing = np.zeros((1, 0), np.uint8)
    for trace, row in enumerate(rows):
        send_run(target, operation, subject.feed, row.tobytes(), stage)
        slow = Lockstep(target.machine, [], is_call=False, recording=Recording())
        number = numbers[trace : trace + 1]
        slow.survey(SEED, number, nothing)
        samples = slow.run(SEED, number, nothing, lanes=1, keep_traces=True).traces[0]
        assert np.array_equal(samples, fast.traces[trace])

        target.machine.seed_rng(SEED, int(number[0]))
        target.device.finish()
        assert target.machine.window[0] == slow.layout.cycles
        outputs = read_row(target.device, operation, subject.feed)
        assert np.array_equal(outputs[0], fast.outputs[trace])
