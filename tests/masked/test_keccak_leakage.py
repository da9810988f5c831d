"""A short fixed-against-random test of the sponge, with controls that must leak."""

import json
import subprocess
import sys

import pytest

from masked.keccak_bench import build_m4


def tvla(elf, traces, *options):
    command = [sys.executable, "-m", "pqlab", "tvla", "--elf", elf, "--call", "hash_message"]
    command += ["--shared", "message", "--random", "random_bytes", "--traces", str(traces)]
    command += ["--out", elf.parent / "campaign", "--seed", "1", "--jobs", "1", "--json", *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("length", [3, 77])
@pytest.mark.slow
def test_the_sponge_does_not_leak(tmp_path, length):
    result = tvla(build_m4(tmp_path, "keccak_leakage.c", f"-DLENGTH={length}"), 4000)
    assert not result["leak"], result["leaks"]


@pytest.mark.slow
def test_the_sponge_leaks_with_masks_off(tmp_path):
    result = tvla(build_m4(tmp_path, "keccak_leakage.c"), 1000, "--masks", "off")
    assert result["leak"]


def test_the_portable_twin_leaks_with_masks_on(tmp_path):
    tuned, twin = (f"pqlab_masked_keccak_f1600_{name}" for name in ("m4", "portable"))
    swap = f"-Wl,--wrap={tuned},--defsym=__wrap_{tuned}={twin}"
    result = tvla(build_m4(tmp_path, "keccak_leakage.c", swap), 1000, "--window", "0:30000")
    assert twin in {leak["function"] for leak in result["leaks"]}
