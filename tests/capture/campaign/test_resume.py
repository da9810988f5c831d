"""However a campaign is cut up, it gives the t-values of one straight run."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import pqlab
from pqlab_capture.campaign.simulated import runner
from pqlab_capture.campaign.simulated.checkpoints import Checkpoints
from pqlab_capture.campaign.simulated.totals import Totals
from pqlab_capture.campaign.store_folder import lock_store
from pqlab_sim.lockstep import Lockstep
from support.sim.snippets import assemble

# It leaks, branches at random and is long enough for several tasks.
BODY = """
    ldr r2, [r0]; ldr r3, [r1]; mov r12, #200
1:  eor r2, r3, r2, ror #3; subs r12, #1; bne 1b
    cmp r3, #0; bmi 2f; str r2, [r1]; 2:
"""
TRACES = 3000


def run(out, **options):
    options = {
        "traces": TRACES,
        "secret": "in:4",
        "random": "out:4",
        "elf": assemble(BODY),
    } | options
    return pqlab.tvla(call="f", arguments=["in", "out"], out=out, **options)


def outcome(out):
    result = json.loads((out / "result.json").read_text())
    return (
        np.load(out / "t.npy").tolist(),
        result["divergences"],
        result["leaks"],
        result["class_traces"],
    )


def saved_traces(out):
    path = out / "campaign.zarr" / "zarr.json"
    return sum(json.loads(path.read_text())["attributes"]["group_traces"]) if path.exists() else 0


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    out = tmp_path_factory.mktemp("straight")
    run(out, jobs=1)
    return outcome(out)


def test_jobs_change_nothing_and_the_seed_does(tmp_path, straight):
    run(tmp_path / "a", jobs=5)
    assert outcome(tmp_path / "a") == straight
    run(tmp_path / "b", seed=1)
    assert outcome(tmp_path / "b")[0] != straight[0]


def test_extension(tmp_path, straight):
    for traces in (101, 1000, TRACES, TRACES):
        result = run(tmp_path, traces=traces)
    assert outcome(tmp_path) == straight
    counts = [count for count, _ in result.history]
    assert counts == sorted(set(counts))
    assert counts[0] < 1000 < counts[-2] < counts[-1] == TRACES
    assert len(list((tmp_path / "campaign.zarr").glob("sums-*"))) == 4


def test_groups_that_take_turns_in_memory(tmp_path, straight, monkeypatch):
    monkeypatch.setattr(runner, "MEMORY_BYTES", 1)
    held = []
    accumulators = Totals.accumulators

    def counted(self, group):
        sums = accumulators(self, group)
        held.append(sum(group.sums is not None for group in self.groups))
        return sums

    monkeypatch.setattr(Totals, "accumulators", counted)
    run(tmp_path)
    assert outcome(tmp_path) == straight
    assert max(held) == 1


def test_accumulators_are_emptied_before_their_capacity(tmp_path, straight, monkeypatch):
    monkeypatch.setattr(Lockstep, "capacity", 100)
    unsaved = []
    checkpoint = Totals.checkpoint

    def noted(self, pool):
        unsaved.extend(group.traces - group.saved_traces for group in self.groups)
        checkpoint(self, pool)

    monkeypatch.setattr(Totals, "checkpoint", noted)
    run(tmp_path)
    assert outcome(tmp_path) == straight
    assert max(unsaved) == 100


def test_sums_past_32_bits_stay_exact(tmp_path):
    """The fixed class has weight 32 in 2.1 million traces of each half: its squares pass 2^31."""
    traces = 8_600_000
    elf = assemble("ldr r2, [r0]")
    result = pqlab.tvla(
        elf=elf,
        call="f",
        secret="in:4",
        arguments=["in"],
        fixed=b"\xff" * 4,
        traces=traces,
        out=tmp_path,
    )
    assert min(result.class_traces) // 2 * 32**2 > 2**31
    assert result.verdict.max_abs_t == pytest.approx(16 / (8 / (traces / 2)) ** 0.5, rel=0.003)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_every_finished_trace(tmp_path, straight, number):
    seen = []

    def interrupt(_phase, done, _peak):
        if done > 600 and max(seen) <= 600:
            os.kill(os.getpid(), number)
        seen.append(done)

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path, progress=interrupt, jobs=2)
    assert 600 < saved_traces(tmp_path) == seen[-1] < TRACES
    run(tmp_path)
    assert outcome(tmp_path) == straight


@pytest.mark.slow
def test_kills_at_random_moments(tmp_path, straight):
    script = (
        "import sys, pqlab.cli; from pqlab_capture.campaign.simulated import runner; "
        "runner.CHECKPOINT_SECONDS = 0; runner.CHECKPOINT_SHARE = 1e9; pqlab.cli.main()"
    )
    command = [sys.executable, "-c", script, "tvla", "--elf", assemble(BODY), "--call", "f"]
    command += ["--secret", "in:4", "--random", "out:4", "--arg", "in", "--arg", "out"]
    command += ["--traces", str(TRACES), "--out", tmp_path, "--jobs", "1"]
    rng = random.Random(2)
    stops = []
    for _ in range(4):
        before = saved_traces(tmp_path)
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            while saved_traces(tmp_path) == before and process.poll() is None:
                time.sleep(0.001)
            time.sleep(rng.uniform(0, 0.03))
            process.kill()
        stops.append(saved_traces(tmp_path))
    assert 0 < stops[0] < TRACES
    run(tmp_path)
    assert outcome(tmp_path) == straight


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, straight, monkeypatch):
    run(tmp_path, traces=1000)
    with monkeypatch.context() as patch:

        def full(*_):
            raise OSError(28, "No space left on device")

        patch.setattr(Checkpoints, "commit", full)
        with pytest.raises(OSError, match="No space"):
            run(tmp_path)
    assert saved_traces(tmp_path) == 1000
    run(tmp_path)
    assert outcome(tmp_path) == straight


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed = 0, not 1"),
        ({"model": "power"}, "model = strict"),
        ({"masks": False}, "variant = masked"),
        ({"identical": True}, "classes"),
        ({"window": (0, 50)}, "window"),
        ({"fixed": b"abcd"}, "fixed_sha256"),
        ({"secret": "in:8"}, "inputs"),
        ({"elf": lambda: assemble(BODY + "nop")}, "firmware_sha256"),
        ({"traces": 200}, "past 200 traces"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_settings_are_refused_until_restart(tmp_path, change, named):
    change = {"traces": 400} | {k: v() if callable(v) else v for k, v in change.items()}
    run(tmp_path, traces=300)
    before = outcome(tmp_path)
    with pytest.raises(pqlab.InputError, match=named):
        run(tmp_path, **change)
    assert (outcome(tmp_path), saved_traces(tmp_path)) == (before, 300)
    assert run(tmp_path, restart=True, **change).traces == change["traces"]


@pytest.mark.parametrize(
    "damage", ["no chunk", "bad chunk", "no array", "no tally", "bad attributes"]
)
def test_a_damaged_campaign_is_refused(tmp_path, damage):
    run(tmp_path, traces=300)
    root = tmp_path / "campaign.zarr"
    sums = next(root.glob("sums-1-*"))
    {
        "no chunk": lambda: (sums / "c/0/0").unlink(),
        "bad chunk": lambda: (sums / "c/0/0").write_bytes(b"rubbish" * 9),
        "no array": lambda: shutil.rmtree(sums),
        "no tally": lambda: (next(root.glob("tally-1-*")) / "c/0/0").unlink(),
        "bad attributes": lambda: (root / "zarr.json").write_text("{"),
    }[damage]()
    with pytest.raises(pqlab.InputError, match="damaged"):
        run(tmp_path, traces=400)


def test_foreign_data_is_never_replaced(tmp_path):
    (tmp_path / "campaign.zarr").mkdir()
    (tmp_path / "campaign.zarr" / "notes.txt").write_text("mine")
    with pytest.raises(pqlab.InputError, match="not a pqlab campaign"):
        run(tmp_path, restart=True)
    (tmp_path / "campaign.zarr" / "zarr.json").write_text(
        '{"zarr_format": 3, "node_type": "group"}'
    )
    with pytest.raises(pqlab.InputError, match="not a pqlab campaign"):
        run(tmp_path, restart=True)
    assert (tmp_path / "campaign.zarr" / "notes.txt").read_text() == "mine"


def test_two_campaigns_cannot_share_a_folder(tmp_path):
    with (
        lock_store(tmp_path / "campaign.zarr"),
        pytest.raises(pqlab.InputError, match="another pqlab"),
    ):
        run(tmp_path)
