"""Times whole `pqlab tvla` commands beside Unicorn, for the table of docs/results/speed.md.

Run it on an idle Linux machine with at least two cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pqlab_capture.firmware import build_firmware
from pqlab_capture.targets import connect
from pqlab_sim import Image, Machine, memory_map

try:
    import unicorn
    from unicorn import arm_const
except ModuleNotFoundError:
    sys.exit("pqlab: this script needs Unicorn; ./scripts/test installs it, with the extra `test`")

_RETURN = memory_map.FLASH.stop - 4
_UNICORN_SECONDS = 3.0
# Buffers above the firmware's own data.
_OUT0, _IN0, _IN1 = 0x2001_8000, 0x2001_9000, 0x2001_A000


@dataclass(frozen=True)
class Workload:
    """A campaign, and the call that does the same work under Unicorn."""

    label: str
    command: tuple[str, ...]
    traces: int
    function: str
    arguments: tuple[int | str, ...]
    memory: dict[int, bytes]


def _workloads(scale: float) -> list[Workload]:
    device = connect().device
    key = device.run(device.find("saber", "keygen"), {"coins": bytes(96)}).outputs["sk"]
    return [
        Workload(
            "masked Keccak",
            ("keccak.f1600",),
            round(1_000_000 * scale),
            "pqlab_masked_keccak_f1600_m4",
            (_IN0,),
            {},
        ),
        Workload(
            "Saber decapsulation",
            ("saber.decaps", "--unmasked"),
            round(50_000 * scale),
            "pqlab_kem_decaps",
            ("pqlab_saber", _OUT0, _IN0, 1088, _IN1, len(key)),
            {_IN0: bytes(range(64)) * 17, _IN1: key},
        ),
    ]


def _unicorn_rate(image: Image, workload: Workload) -> float:
    """Instructions per second with no hook at all, once the code is translated."""
    machine = Machine(image, boot=False)
    for address, data in workload.memory.items():
        machine.write(address, data)
    machine.enter(workload.function, *workload.arguments)
    registers = {number: machine.native.register(number) for number in (0, 1, 2, 3)}
    emulator = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
    emulator.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
    for memory in (memory_map.FLASH, memory_map.SRAM, memory_map.CCM):
        code = memory is memory_map.FLASH
        access = unicorn.UC_PROT_READ | (unicorn.UC_PROT_EXEC if code else unicorn.UC_PROT_WRITE)
        emulator.mem_map(memory.start, len(memory), access)
        emulator.mem_write(memory.start, machine.read(memory.start, len(memory)))
    stack = machine.native.register(13)
    instructions = machine.call(workload.function, *workload.arguments).instructions
    entry = image.function(workload.function).address | 1

    def call() -> None:
        for number, value in registers.items():
            emulator.reg_write(arm_const.UC_ARM_REG_R0 + number, value)
        emulator.reg_write(arm_const.UC_ARM_REG_SP, stack)
        emulator.reg_write(arm_const.UC_ARM_REG_LR, _RETURN | 1)
        emulator.emu_start(entry, _RETURN)

    call()
    for address in (_OUT0, _IN0):
        if emulator.mem_read(address, 400) != machine.read(address, 400):
            raise SystemExit(f"Unicorn and the simulator disagree on {workload.label}")
    calls, began = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - began) < _UNICORN_SECONDS:
        call()
        calls += 1
    return calls * instructions / elapsed


def _campaign(workload: Workload, model: str, cores: list[int]) -> tuple[float, float]:
    """Seconds, and traced cycles per second."""
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as out:
        options = {
            "--traces": workload.traces,
            "--model": model,
            "--jobs": len(cores),
            "--out": out,
        }
        command = [sys.executable, "-m", "pqlab", "tvla", *workload.command, "--json"]
        command += [str(word) for option in options.items() for word in option]
        began = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - began
        if done.returncode > 1 or not (Path(out) / "report.html").exists():
            raise SystemExit(done.stderr)
    result = json.loads(done.stdout)
    return seconds, result["traces"] * result["cycles"] / seconds


def main() -> None:
    """Print one row for each workload and model."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the traces")
    scale = parser.parse_args().scale
    cores = sorted(os.sched_getaffinity(0))[:2]
    image = Image(build_firmware())
    print(
        "| Campaign | Model | Traces | One job | Traced cycles/s "
        "| Unicorn instructions/s | Ratio | Two jobs | Speed-up |"
    )
    print("|---" * 9 + "|")
    for workload in _workloads(scale):
        os.sched_setaffinity(0, cores[:1])
        peer = max(_unicorn_rate(image, workload) for _ in range(2))
        for model in ("power", "standard"):
            one, rate = _campaign(workload, model, cores[:1])
            two, _ = _campaign(workload, model, cores)
            print(
                f"| {workload.label} | `{model}` | {workload.traces:,} | {one:.1f} s "
                f"| {rate / 1e6:.0f} M | {peer / 1e6:.0f} M | {rate / peer:.1f} "
                f"| {two:.1f} s | {one / two:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
