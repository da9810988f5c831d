"""The `size` profile: the same outputs from less flash, and no secret left behind."""

import subprocess
from functools import partial

import pytest

from pqlab_capture.checks.bench.flash import linked_bytes
from pqlab_capture.firmware import build_library, c_library
from pqlab_capture.firmware.cpus import PROCESSORS
from pqlab_sim.toolchain import COMPILER
from support.library import mldsa_calls, mlkem_calls
from support.library.calls import Tape
from support.library.residue import observe
from support.paths import ROOT

pytestmark = pytest.mark.slow(shipped=True)


@pytest.fixture(params=["m4", "m3"])
def core_for(request):
    return request.getfixturevalue(f"{request.param}_for")


@pytest.fixture(
    params=["-O2", *(pytest.param(level, marks=pytest.mark.slow) for level in ("-O3", "-Os"))]
)
def small(request, core_for):
    return core_for("size", request.param)


@pytest.fixture(params=["m4", "m3", "host"])
def anywhere(request):
    """The host has the portable back end."""
    return request.getfixturevalue(f"{request.param}_for")("size")


def residues(core, operations):
    return {(stack, fpu) for stack, _, fpu in observe(core, operations)}


@mlkem_calls.each()
def test_ml_kem_gives_the_outputs_of_speed(anywhere, kernel_m4, kem, rng):
    coins, wrong = rng.bytes(64), rng.bytes(kem.ct_bytes)

    def outputs(core):
        pk, sk = kem.keygen(core, Tape(coins))
        ct, ss = kem.encaps(core, pk, Tape(coins))
        assert kem.decaps(core, sk, ct) == ss
        return pk, sk, ct, ss, kem.decaps(core, sk, wrong)

    assert outputs(anywhere) == outputs(kernel_m4)


@mldsa_calls.each(mldsa_calls.SETS)
def test_ml_dsa_gives_the_outputs_of_speed(anywhere, kernel_m4, dsa, rng):
    core, seed, message = anywhere, rng.bytes(32), rng.bytes(300)
    pk, sk = dsa.keygen(core, seed)
    assert (pk, sk) == dsa.keygen(kernel_m4, seed)
    signature = dsa.sign(core, sk, message)
    assert signature == dsa.sign(kernel_m4, sk, message)
    assert dsa.verify(core, pk, signature, message)
    assert not dsa.verify(core, pk, signature, message[1:])


@mlkem_calls.each()
def test_ml_kem_leaves_no_secret(small, kem, rng):
    assert (
        len(residues(small, [partial(kem.keygen, small, Tape(rng.bytes(64))) for _ in "12"])) == 1
    )
    pk, sk = kem.keygen(small, Tape(rng.bytes(64)))
    tapes = [Tape(rng.bytes(32)) for _ in "12"]
    assert len(observe(small, [partial(kem.encaps, small, pk, tape) for tape in tapes])) == 1
    ct, _ = kem.encaps(small, pk, Tape(rng.bytes(32)))
    other = rng.bytes(kem.vector_bytes) + sk[kem.vector_bytes : -32] + rng.bytes(32)
    assert len(observe(small, [partial(kem.decaps, small, key, ct) for key in (sk, other)])) == 1


@mldsa_calls.each([mldsa_calls.ML_DSA[0], mldsa_calls.DILITHIUM[1]])
def test_ml_dsa_leaves_no_secret(small, dsa, rng):
    assert len(residues(small, [partial(dsa.keygen, small, rng.bytes(32)) for _ in "12"])) == 1
    # The keys share their public fields, rho and tr.
    first, second = (dsa.keygen(small, rng.bytes(32))[1] for _ in "12")
    second = first[:32] + second[32:64] + first[64 : dsa.short_at] + second[dsa.short_at :]
    sign = partial(dsa.sign, small, message=b"m")
    signings = [partial(sign, sk, coins=rng.bytes(dsa.coin_bytes)) for sk in (first, second)]
    assert len(residues(small, signings)) == 1


@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m3"])
def test_each_operation_takes_under_half_the_flash_of_stack(cpu):
    calls = [(f"pqlab_kem_{op}", "pqlab_ml_kem_768") for op in ("keygen", "encaps", "decaps")]
    calls += [(f"pqlab_sig_{op}", "pqlab_ml_dsa_65") for op in ("keygen", "sign", "verify")]
    small, large = (build_library(profile, cpu) for profile in ("size", "stack"))
    for symbols in calls:
        assert 2 * linked_bytes(small, symbols, cpu) < linked_bytes(large, symbols, cpu), symbols


def code_of(source, profile):
    flags = [*PROCESSORS["cortex-m4"].flags, *c_library.compile_flags("cortex-m4", profile)]
    command = [COMPILER, *flags, "-ffreestanding", c_library.OPTIMISATION, "-S", "-o", "-", source]
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def test_whatever_handles_shares_compiles_as_in_stack():
    """So what holds of `stack`'s phases, their leakage, length and depth, holds here."""
    sources = c_library.sources(ROOT, "cortex-m4", masked=True)
    masked = [name for name in sources if name.startswith("masked/") and name.endswith(".c")]
    in_phases = [*masked, *c_library.DESCRIPTION["masking"]["phases_call"]]
    assert not [name for name in in_phases if code_of(name, "size") != code_of(name, "stack")]
    assert code_of("kernels/sha3.c", "size") != code_of("kernels/sha3.c", "stack")
