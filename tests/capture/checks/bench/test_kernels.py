import pytest

from pqlab.cli import run
from pqlab_capture.firmware import build_firmware
from pqlab_sim import Image, Machine


def test_kernels_cost_what_a_plain_call_does(as_json):
    rows = {row["op"]: row for row in as_json("bench", "--kernels", "keccak")}
    assert "pqlab_masked_keccak_f1600" in rows
    assert not any("ntt" in name for name in rows)
    row, image = rows["pqlab_keccak_f1600"], Image(build_firmware(keep_unused=True))
    for prefix, suffix in (("", "_m4"), ("portable_", "_portable")):
        call = Machine(image, boot=False).call(row["op"] + suffix, 0x2000_0000)
        assert (row[f"{prefix}cycles"], row[f"{prefix}instructions"]) == (
            call.cycles,
            call.instructions,
        )
        assert row[f"{prefix}code_bytes"] >= image.function(row["op"] + suffix).size > 0
    assert 32 < row["ram_bytes"] < 512


def test_an_image_without_twins_gives_the_tuned_figures(as_json):
    rows = as_json("bench", "--kernels", "keccak", "--image", str(build_firmware()))
    assert rows and all(row["cycles"] for row in rows)
    # Unmasked code wipes with the portable twin, so every image has that one.
    assert [row["op"] for row in rows if row["portable_cycles"]] == ["pqlab_wipe"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--target", "chipwhisperer"], "needs the simulator"), (["--runs", "3"], "leave out --runs")],
)
def test_bad_arguments(capsys, arguments, message):
    assert run(["bench", "--kernels", *arguments]) == 2
    assert message in capsys.readouterr().err
