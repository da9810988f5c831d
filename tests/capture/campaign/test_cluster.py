"""Campaigns and analyses on a Dask cluster of two worker processes on this machine."""

import contextlib
import json
import os
import signal
import socket
from collections import Counter
from functools import partial
from pathlib import Path

import cloudpickle
import numpy as np
import pytest
from distributed import Client, LocalCluster

import pqlab
from pqlab import cli
from pqlab_analysis import cluster as cluster_module
from pqlab_analysis.attacks import cpa, snr
from pqlab_analysis.attacks.intermediates import aes_sbox
from pqlab_analysis.summary import to_json
from pqlab_analysis.workers import open_cluster, open_workers
from pqlab_capture.campaign.simulated import remote as remote_module
from pqlab_capture.campaign.simulated.runner import Runner
from pqlab_capture.schemes.catalogue import EXPERIMENTS
from support.analysis.reference import noise
from support.leaky import aes_traces
from support.sim.snippets import assemble

OWN = {"call": "f", "arguments": ["in"], "shared": "in", "traces": 3000}


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def assert_same(tmp_path, local, remote, *files):
    assert to_json(local) | {"command": ""} == to_json(remote) | {"command": ""}
    for name in files:
        assert (tmp_path / "local" / name).read_bytes() == (tmp_path / "remote" / name).read_bytes()


def killer(client, when):
    """A progress callback that kills one worker, once."""
    pids = list(client.run(os.getpid).values())

    def progress(_phase, done, *_peak):
        if done >= when and len(pids) == 2:
            os.kill(pids.pop(), signal.SIGKILL)

    progress.left = pids
    return progress


def test_a_campaign_gives_the_same_values_though_a_worker_is_killed(client, tmp_path, monkeypatch):
    options = {"traces": 3000, "masks": False, "model": "power", "noise": 1.5}
    local = pqlab.tvla("gadget.add", out=tmp_path / "local", **options)
    monkeypatch.delattr(Runner, "_task")  # so that no trace can run here
    kill, address = killer(client, 1000), client.scheduler.address
    remote = pqlab.tvla(
        "gadget.add", out=tmp_path / "remote", scheduler=address, progress=kill, **options
    )
    assert len(kill.left) == 1 and remote.leak
    assert_same(tmp_path, local, remote, "t.npy")


def test_an_analysis_gives_the_same_values_though_a_worker_is_killed(client, tmp_path):
    client.wait_for_workers(2)
    traces, groups = noise(5000, 200)
    np.save(tmp_path / "a.npy", traces + 5 * np.sin(np.arange(200) ** 2))
    options = {"order": 3, "chi_square": True, "bivariate": [(60, 70)], "align": (60, 140)}
    kill, address = killer(client, 0.02), client.scheduler.address
    local = pqlab.analyze(tmp_path / "a.npy", groups, out=tmp_path / "local", **options)
    options |= {"scheduler": address, "progress": kill}
    remote = pqlab.analyze(tmp_path / "a.npy", groups, out=tmp_path / "remote", **options)
    assert len(kill.left) == 1
    assert_same(tmp_path, local, remote, "t.npy", "t3.npy", "chi-square.npy", "bivariate.npy")


@pytest.mark.parametrize(("name", "values"), [("cpa", "peaks.npy"), ("snr", "snr.npy")])
def test_an_attack_gives_the_same_values(client, tmp_path, monkeypatch, name, values):
    for module in (cpa, snr):
        monkeypatch.setattr(module, "TASK_TRACES", 200)
    samples, plain = aes_traces(count=1000)
    np.save(tmp_path / "a.npy", samples)
    np.save(tmp_path / "a.plaintext.npy", plain)
    box, attack = aes_sbox(), getattr(pqlab, name)
    for place, scheduler in (("local", None), ("remote", client.scheduler.address)):
        options = {"out": tmp_path / place, "scheduler": scheduler}
        assert attack(tmp_path / "a.npy", lambda x, k, p: box[x[:, p] ^ k], **options).leak
    assert (tmp_path / "local" / values).read_bytes() == (tmp_path / "remote" / values).read_bytes()


def test_workers_need_no_file_of_a_description(client, tmp_path):
    files = {"key": "0102030405060708", "texts": "00000000 ffffffff"}
    files["check.py"] = "def f(given):\n    return {'out': given['in'][:4]}"
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    description = pqlab.Description(
        assemble("ldr r3, [r2]; ldr r3, [r0]; str r3, [r1]"),
        "f(in, out, text)",
        buffers={"text": 4},
        secret={"in": {"count": 8, "file": tmp_path / "key"}},
        public={"text": {"one_of": tmp_path / "texts"}},
        output="out:4",
        expect=f"{tmp_path}/check.py:f",
    )
    local = pqlab.tvla(description=description, traces=3000, out=tmp_path / "local")

    def remove_files(*_):
        for name in files:
            (tmp_path / name).unlink(missing_ok=True)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "pqlab.simulation.open_cluster", lambda at: remove_files() or open_cluster(at)
        )
        options = {"out": tmp_path / "remote", "scheduler": client.scheduler.address}
        remote = pqlab.tvla(description=description, traces=3000, **options)
    assert_same(tmp_path, local, remote, "t.npy")


def test_own_code_keeps_its_traces_when_the_cluster_fails(client, tmp_path, monkeypatch):
    own = {**OWN, "elf": assemble("ldr r2, [r0]; tst r2, #1; it ne; ldrne r3, [r0, #32]")}
    local, result, calls = (
        pqlab.tvla(**own, out=tmp_path / "local"),
        cluster_module.Cluster.result,
        [],
    )

    def failing(cluster, handle):
        calls.append(handle)
        if len(calls) == 10:
            raise pqlab.ClusterError("gone")
        return result(cluster, handle)

    monkeypatch.setattr(cluster_module.Cluster, "result", failing)
    own |= {"out": tmp_path / "remote", "scheduler": client.scheduler.address}
    with pytest.raises(pqlab.ClusterError, match="gone"):
        pqlab.tvla(**own)
    stored = json.loads((tmp_path / "remote/campaign.zarr/zarr.json").read_text())
    assert 0 < sum(stored["attributes"]["group_traces"]) < 3000
    assert_same(tmp_path, local, pqlab.tvla(**own), "t.npy")


def test_a_stored_campaigns_fields_are_the_same_and_workers_read_them(client, tmp_path):
    own = {**OWN, "elf": assemble("ldr r2, [r0]; ldr r3, [r0, #32]"), "traces": 400}
    own |= {"model": "power", "noise": 1, "store": True}
    pqlab.tvla(**own, out=tmp_path / "local")
    pqlab.tvla(**own, out=tmp_path / "remote", scheduler=client.scheduler.address)
    local, remote = (pqlab.open_traces(tmp_path / name).fields for name in ("local", "remote"))
    np.testing.assert_equal(client.submit(dict, remote).result(), dict(local))
    assert list(local) == ["in", "in.0", "in.1"]


@pytest.fixture
def elsewhere(client, tmp_path):
    """Traces whose path leads each process to a folder of its own, as on separate machines."""
    client.wait_for_workers(2)
    traces, groups = noise(3000, 50)
    traces[groups == 1, 7] += 1
    for name in ("here", "there"):
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / "a.npy", traces)
    before = Path.cwd()
    os.chdir(tmp_path / "here")
    client.run(os.chdir, tmp_path / "here")
    yield partial(pqlab.analyze, "/proc/self/cwd/a.npy", groups, scheduler=client.scheduler.address)
    client.run(os.chdir, before)
    os.chdir(before)


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs Linux's /proc")
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("one bit", "reads other values than this machine from .*a.npy, in traces"),
        ("NaN", "reads other values"),
        ("missing", "fails to read what this machine can .*No such file"),
    ],
)
def test_a_worker_with_another_file_is_named(client, tmp_path, elsewhere, fault, cause):
    theirs = tmp_path / "there/a.npy"
    client.run(os.chdir, theirs.parent)
    assert elsewhere().leak
    values, stamp = np.load(theirs), theirs.stat()
    values[-1, -1] = (
        np.nan if fault == "NaN" else np.nextafter(values[-1, -1], 9, dtype=values.dtype)
    )
    np.save(theirs, values)
    os.utime(theirs, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    if fault == "missing":
        theirs.unlink()
    with pytest.raises(pqlab.ClusterError, match=cause) as caught:
        elsewhere()
    assert any(f"the worker {worker} " in str(caught.value) for worker in client.nthreads())


@pytest.mark.skipif(not Path("/proc/self/cwd").exists(), reason="needs Linux's /proc")
def test_a_worker_that_joins_late_is_checked_too(client, tmp_path, elsewhere):
    np.save(tmp_path / "there/a.npy", noise(3000, 50)[0] + 1)
    first = set(client.nthreads())

    def replace_the_workers(_phase, _share):
        if first == set(client.nthreads()):
            with contextlib.chdir(tmp_path / "there"):  # where the new processes start
                client.cluster.scale(4)
                client.wait_for_workers(4)
            client.retire_workers(list(first))

    with pytest.raises(pqlab.ClusterError, match="reads other values") as caught:
        elsewhere(progress=replace_the_workers)
    late = set(client.nthreads()) - first
    assert any(f"the worker {worker} " in str(caught.value) for worker in late)


def test_a_fault_that_is_in_our_file_too_is_not_the_workers(client, tmp_path):
    traces, _ = noise(200)
    traces[123, 17] = np.nan
    np.save(tmp_path / "a.npy", traces)
    with open_workers(1, client.scheduler.address) as workers:
        table = pqlab.open_traces(tmp_path / "a.npy").table
        assert np.isnan(workers.result(workers.submit(table.load))).sum() == 1
        (tmp_path / "a.npy").unlink()
        with pytest.raises(pqlab.InputError, match="cannot read"):
            workers.result(workers.submit(table.load))


def test_a_worker_with_another_release_is_named(client):
    with open_cluster(client.scheduler.address) as cluster:
        assert cluster.result(cluster.submit(abs, -1)) == 1
        cluster._guarded = cluster_module._guard("99")
        with pytest.raises(pqlab.ClusterError, match=r"worker tcp://127\S+ failed: .* install 99"):
            cluster.result(cluster.submit(abs, -1))


def test_the_sums_that_come_back_do_not_grow_with_the_cluster(client, tmp_path, monkeypatch):
    own = {**OWN, "elf": assemble("ldr r2, [r0]; ldr r2, [r0, #32]"), "traces": 5000}
    local = pqlab.tvla(**own, out=tmp_path / "local")
    monkeypatch.setattr(remote_module, "_PART_CYCLES", 0)
    monkeypatch.setattr(remote_module, "_FEWEST_BATCHES", 4)
    result, arrivals = cluster_module.Cluster.result, Counter()

    def counted(cluster, handle):
        arrivals[cluster.slots] += 1
        return result(cluster, handle)

    monkeypatch.setattr(cluster_module.Cluster, "result", counted)
    own |= {"out": tmp_path / "remote", "scheduler": client.scheduler.address, "restart": True}
    for slots in (1, 5):
        monkeypatch.setattr(cluster_module.Cluster, "slots", slots)
        assert_same(tmp_path, local, pqlab.tvla(**own), "t.npy")
    assert arrivals[5] == 4 * len(local.history) < arrivals[1]


@pytest.mark.slow
def test_the_matrix_runs_there(client, tmp_path, monkeypatch):
    run_here = Runner._task

    def only_a_control(runner, *arguments):
        assert not runner._feed.masks
        return run_here(runner, *arguments)

    monkeypatch.setattr(Runner, "_task", only_a_control)
    command = ["matrix", "--short", "--only", "gadget.and+extreme*", "--out", str(tmp_path)]
    assert cli.run([*command, "--scheduler", client.scheduler.address]) == 0


def test_every_experiment_can_be_sent():
    for name, experiment in EXPERIMENTS.items():
        assert cloudpickle.loads(cloudpickle.dumps(experiment)).name == name


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    np.savez(tmp_path / "a.npz", **dict(zip(("traces", "groups"), noise(), strict=True)))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert cli.run(["analyze", str(tmp_path / "a.npz"), "--scheduler", address]) == 3
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err
    assert cli.run(["analyze", str(tmp_path / "a.npz"), "--scheduler", " "]) == 2
