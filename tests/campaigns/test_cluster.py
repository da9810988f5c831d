"""Campaigns and analyses on a Dask cluster of two worker processes on this machine."""

import json
import os
import signal
import socket

import cloudpickle
import numpy as np
import pytest
from distributed import Client, LocalCluster

import pqlab
from analysis.reference import noise
from pqlab import cli
from pqlab_analysis import cluster as cluster_module
from pqlab_analysis.summary import to_json
from pqlab_capture.catalogue import EXPERIMENTS
from pqlab_capture.runner import Runner
from snippets import assemble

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


@pytest.mark.slow
def test_the_matrix_runs_there(client, tmp_path, monkeypatch):
    monkeypatch.delattr(Runner, "_task")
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
