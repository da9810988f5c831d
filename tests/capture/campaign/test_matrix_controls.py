"""Zero masks make shares constant, which the library's fault checks must not take for a fault."""

import pytest

from pqlab_capture.campaign.firmware_feed import find_feed
from pqlab_capture.campaign.matrix.rows import matrix_rows
from pqlab_capture.campaign.measured.workload import Workload
from pqlab_capture.schemes.catalogue import find_experiment
from pqlab_capture.schemes.experiment import Inputs
from pqlab_capture.targets import connect

CONTROLS = [row for row in matrix_rows(short=False) if not row.masks]


@pytest.mark.parametrize("profile", ["speed", "stack", "size"])
def test_every_control_of_the_matrix_runs_and_is_right(profile):
    rows = [row for row in CONTROLS if row.profile == profile]
    assert rows
    with connect(profile=profile) as target:
        for name, extreme in dict.fromkeys((row.experiment, row.extreme) for row in rows):
            experiment = find_experiment(name)
            inputs = Inputs(experiment, 0, experiment.extreme if extreme else None, False)
            workload = Workload(*find_feed(target, experiment, inputs, masked=True, masks=False))
            job = workload.pilot(0, 0)
            workload.prepare(target.device, job, None)
            target.device.start()
            target.device.finish()
            workload.feed.check(job.values, workload.read_outputs(target.device), 0)
