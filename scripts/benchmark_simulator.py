"""Times whole `pqlab tvla` commands beside Unicorn, for the tables of docs/results/speed.md.

Times are CPU seconds. Only --speed-up reads the wall clock, and needs two idle cores.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from pqlab_capture.firmware import build_firmware
from pqlab_capture.targets import connect
from pqlab_sim import Image, Machine, compile_firmware, memory_map

try:
    import unicorn
    from unicorn import arm_const
except ModuleNotFoundError:
    sys.exit("pqlab: this script needs Unicorn; ./scripts/test installs it, with the extra `test`")

_RETURN = memory_map.FLASH.stop - 4
_UNICORN_SECONDS = 1.5
_MODELS = ("strict", "power")
_PATHS = Path(__file__).with_name("benchmark_paths.c")
_PATH_TRACES = 100_000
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
            round(500_000 * scale),
            "pqlab_masked_keccak_f1600_m4",
            (_IN0,),
            {},
        ),
        Workload(
            "Saber decapsulation",
            ("saber.decaps", "--unmasked"),
            round(40_000 * scale),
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
    calls, began = 0, time.process_time()
    while (elapsed := time.process_time() - began) < _UNICORN_SECONDS:
        call()
        calls += 1
    return calls * instructions / elapsed


@dataclass(frozen=True)
class Timed:
    """One whole command."""

    cpu_seconds: float
    wall_seconds: float
    cycles: int
    """Traced, in all."""


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _campaign(words: tuple[str, ...], traces: int, model: str, jobs: int = 1) -> Timed:
    with tempfile.TemporaryDirectory() as out:
        options = {"--traces": traces, "--model": model, "--jobs": jobs, "--out": out}
        command = [sys.executable, "-m", "pqlab", "tvla", *words, "--json"]
        command += [str(word) for option in options.items() for word in option]
        cpu, wall = _cpu_seconds(), time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        cpu, wall = _cpu_seconds() - cpu, time.perf_counter() - wall
        if done.returncode > 1 or not (Path(out) / "report.html").exists():
            raise SystemExit(done.stderr)
    result = json.loads(done.stdout)
    return Timed(cpu, wall, result["traces"] * result["cycles"])


def _row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def _head(*titles: str) -> None:
    print()
    _row(*titles)
    print("|---" * len(titles) + "|")


def _against_unicorn(scale: float, speed_up: bool) -> None:
    image = Image(build_firmware())
    titles = ["Campaign", "Model", "Traces", "CPU time", "Traced cycles/s"]
    _head(*titles, "Unicorn instructions/s", "Ratio", *["Speed-up with two jobs"] * speed_up)
    for workload in _workloads(scale):
        peer = max(_unicorn_rate(image, workload) for _ in range(2))
        for model in _MODELS:
            one = _campaign(workload.command, workload.traces, model)
            rate = one.cycles / one.cpu_seconds
            cells = [f"{workload.traces:,}", f"{one.cpu_seconds:.1f} s", f"{rate / 1e6:,.0f} M"]
            cells += [f"{peer / 1e6:,.0f} M", f"{rate / peer:.1f}"]
            if speed_up:
                two = _campaign(workload.command, workload.traces, model, jobs=2)
                cells.append(f"{one.wall_seconds / two.wall_seconds:.2f}")
            _row(workload.label, f"`{model}`", *cells)


def _paths(scale: float) -> None:
    traces = round(_PATH_TRACES * scale)
    _head("Loop", "Model", "Traces", "CPU time", "Traced cycles/s", "Time against `straight`")
    with tempfile.TemporaryDirectory() as folder:
        elf = compile_firmware([_PATHS], Path(folder, "paths.elf"))
        inputs = ("--secret", "secret", "--random", "masks", "--random", "table")
        for model in _MODELS:
            seconds: dict[str, float] = {}
            for loop in ("straight", "looking_up", "branching"):
                timed = _campaign(("--elf", str(elf), "--call", loop, *inputs), traces, model)
                seconds[loop] = timed.cpu_seconds
                _row(
                    f"`{loop}`",
                    f"`{model}`",
                    f"{traces:,}",
                    f"{timed.cpu_seconds:.1f} s",
                    f"{timed.cycles / timed.cpu_seconds / 1e6:,.0f} M",
                    f"{timed.cpu_seconds / seconds['straight']:.2f}",
                )


def main() -> None:
    """Print both tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the traces")
    parser.add_argument("--speed-up", action="store_true", help="also time two jobs")
    options = parser.parse_args()
    _against_unicorn(options.scale, options.speed_up)
    _paths(options.scale)


if __name__ == "__main__":
    main()
