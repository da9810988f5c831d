"""Where coins come from, and what a run leaves on the target."""

import pytest

from pqlab_capture.device import StatusError
from pqlab_capture.errors import TargetError
from pqlab_capture.oneshot import run_once
from pqlab_capture.targets import connect
from pqlab_sim import memory_map


def run(target, name, inputs, port="sim", warn=pytest.fail):
    operation = target.device.find("lightsaber", name)
    return run_once(target, operation, inputs, port=port, seed=None, warn=warn)


def as_board(target):
    target.simulated = False
    return target


def remains(target, *secrets):
    """Whether RAM holds a piece of a secret."""
    memories = (memory_map.SRAM, memory_map.CCM)
    ram = b"".join(target.machine.read(memory.start, len(memory)) for memory in memories)
    return any(secret[at : at + 16] in ram for secret in secrets for at in (0, len(secret) - 16))


def test_a_board_uses_its_trng():
    first, again, other = (
        run(as_board(connect(seed=seed)), "keygen", {}, "/dev/ttyUSB0") for seed in (1, 1, 2)
    )
    assert (first.coins, first.timing) == ("trng", "measured")
    assert first.outputs == again.outputs != other.outputs


def test_a_simulator_behind_a_pseudo_terminal_is_not_trusted_for_coins(tmp_path):
    (tmp_path / "board").symlink_to("/dev/pts/99")
    first, again = (run(as_board(connect()), "keygen", {}, str(tmp_path / "board")) for _ in "12")
    assert first.coins == "system"
    assert first.outputs != again.outputs


def test_no_secret_stays_in_ram():
    target = connect()
    keys = run(target, "keygen", {}).outputs
    assert not remains(target, keys["sk"])
    sent = run(target, "encaps", {"pk": keys["pk"]}).outputs
    assert not remains(target, sent["ss"])
    inputs = {"sk": keys["sk"], "ct": sent["ct"]}
    run(target, "decaps", inputs)
    assert not remains(target, keys["sk"], sent["ss"])
    with pytest.raises(StatusError):
        run(target, "decaps", inputs | {"sk": b"\xaa" * 13 + keys["sk"][13:]})
    assert not remains(target, keys["sk"])
    target.device.run(target.device.find("lightsaber", "decaps"), inputs)
    assert remains(target, keys["sk"]) and remains(target, sent["ss"])


def test_a_failed_wipe_is_told_and_loses_no_result(monkeypatch):
    target = as_board(connect())
    real = target.device.prepare

    def prepare(operation, **options):
        if operation.name != "keygen":
            raise TargetError("unplugged")
        real(operation, **options)

    monkeypatch.setattr(target.device, "prepare", prepare)
    warnings = []
    assert any(run(target, "keygen", {}, "/dev/ttyUSB0", warnings.append).outputs["sk"])
    assert len(warnings) == 1 and "may still hold secrets" in warnings[0]
