"""The counts, their limits, and the tables."""

import re
import shutil
from dataclasses import replace

import pytest

import model_neon
from codegen.neon import ntt as neon_ntt
from codegen.neon.asm import Assembly
from pqlab_capture.checks.bench.neon import counters
from pqlab_capture.checks.bench.neon import kernels as neon_kernels
from pqlab_capture.checks.bench.neon import listing as neon_listing
from pqlab_capture.checks.bench.neon import operations as neon_operations
from pqlab_capture.errors import InputError
from pqlab_capture.targets.neon import process
from pqlab_capture.targets.neon.build import build_programs
from pqlab_capture.targets.neon.process import BASE_CORE, CounterRefusedError, Process
from support.paths import ROOT

WITHOUT_TWINS = ("pqlab_saber_inner_product", "pqlab_saber_matrix_vector")


@pytest.fixture(autouse=True)
def emulated(monkeypatch):
    monkeypatch.setattr(counters, "default_core", lambda: BASE_CORE)


def test_every_kernel_is_measured_and_the_ntts_keep_the_papers_counts():
    rows = {row.op: row for row in neon_kernels.measure_kernels("speed")}
    headers = ("choices", "saber_products", "q4591_multipliers")
    declared = "".join((ROOT / f"kernels/neon/{name}.h").read_text() for name in headers)
    assert set(rows) == set(re.findall(r"(pqlab_\w+)_neon[()]", declared))
    assert {name for name, row in rows.items() if row.portable_instructions is None} == {
        name for name in rows if name.startswith(WITHOUT_TWINS)
    }
    for function, (limit, _) in model_neon.PAPER.items():
        row = rows[function.removesuffix("_neon")]
        # Unicorn steps through what QEMU's plugin counts in blocks.
        assert row.instructions == len(model_neon.executed(build_programs().calls, function))
        assert row.instructions <= limit < row.portable_instructions
    assert {(row.cycles, row.nanoseconds, row.timing) for row in rows.values()} == {(None,) * 3}
    lines = neon_listing.kernel_lines(list(rows.values()), markdown=True)
    assert f"{row.instructions:,}" in next(line for line in lines if f"`{row.op}`" in line)
    assert "Emulated" in lines[-1]


@pytest.mark.skipif(not shutil.which(model_neon.MODEL), reason="no llvm-mca-14 (Debian: llvm-14)")
@pytest.mark.parametrize("function", model_neon.PAPER)
def test_ntts_keep_the_papers_modelled_cycles(function):
    stream = model_neon.executed(build_programs().calls, function)
    assert model_neon.modelled_cycles(stream) <= model_neon.PAPER[function][1]


@pytest.mark.parametrize(
    "transform",
    [
        replace(neon_ntt.MLKEM, inverse_bounds=(2**14, 3329)),
        replace(neon_ntt.SABER, inverse_bounds=(2**27, neon_ntt.SABER.modulus.value // 2)),
    ],
    ids=["overflow", "result"],
)
def test_contract_that_cannot_be_kept_is_refused(transform):
    with pytest.raises(AssertionError, match=r"may overflow|may give"):
        neon_ntt.write(Assembly(), transform, inverse=True)


def test_operations_beside_portable_c():
    done = []
    rows = neon_operations.run_benchmarks(
        ["ml-kem-512", "ml-dsa-44"], runs=1, seed=3, report=done.append
    )
    assert (done == sorted(done), done[-1]) == (True, 2)
    of_signatures = [row.op for row in rows if row.scheme == "ml-dsa-44"]
    assert of_signatures == ["keygen", "sign", "verify", "check-sk"]
    for row in rows:
        assert (row.cycles, row.nanoseconds, row.timing) == (None, None, None)
        assert 0 < row.sha3_instructions <= row.instructions < row.portable_instructions / 4
        assert row.sha3_instructions < row.instructions or row.op == "check-sk"
        assert 200 < row.ram_bytes < 64 * 1024
    assert rows[0].random_bytes == 64
    assert neon_operations.run_benchmarks(["ml-dsa-44"], runs=1, seed=3) == rows[-4:]
    lines = neon_listing.operation_lines(rows, markdown=False)
    assert "cycles" not in lines[0]
    assert f"{rows[0].portable_instructions:,}" in lines[1]
    assert "corrected" in lines[-1]


def test_unknown_scheme_is_refused():
    with pytest.raises(InputError, match="no scheme 'rsa'"):
        neon_operations.run_benchmarks(["rsa"])


@pytest.fixture
def native(monkeypatch):
    """Takes QEMU for the machine itself. It has a clock, and none of Linux's counters."""
    start = Process.__init__

    def start_emulated(self, program, core, counter, *arguments):
        assert core is None
        if counter == "instructions":
            raise CounterRefusedError
        start(self, program, BASE_CORE, counter, *arguments)

    monkeypatch.setattr(counters, "default_core", lambda: None)
    monkeypatch.setattr(process.Process, "__init__", start_emulated)


def test_machine_without_counters_gives_nanoseconds(native, monkeypatch):
    monkeypatch.setattr(neon_kernels, "_NATIVE_CALLS", 1)
    rows = neon_operations.run_benchmarks(["ml-dsa-44"], runs=1)
    kernels = neon_kernels.measure_kernels()
    for row in (*rows, *kernels):
        assert (row.cycles, row.instructions, row.timing) == (None, None, "measured")
        assert row.nanoseconds is not None
        assert (row.portable_nanoseconds is None) == row.op.startswith(WITHOUT_TWINS)
    for lines in (
        neon_listing.operation_lines(rows, False),
        neon_listing.kernel_lines(kernels, False),
    ):
        assert "nanoseconds" in lines[0]
        assert "cycles" not in lines[0]
        assert "cannot be read" in lines[-1]


def test_machine_with_counters_gives_cycles_and_instructions(native):
    assert counters.gather(lambda *arguments: arguments) == {
        "cycles": (True, None, "cycles"),
        "portable_cycles": (False, None, "cycles"),
        "instructions": (True, None, "instructions"),
        "portable_instructions": (False, None, "instructions"),
    }
