from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

TERMS: list[str]

def has_avx2() -> bool: ...

class Fault(Exception):
    args: tuple[str, int, int]

class Machine:
    def __init__(self, flash: bytes, extra_base: int, extra_size: int, hse_hz: int, /) -> None: ...
    def run(self, until: int, stop_on: int, /) -> int: ...
    def step(self) -> None: ...
    def profile(self, until: int, /) -> dict[int, int]: ...
    def register(self, number: int, /) -> int: ...
    def set_register(self, number: int, value: int, /) -> None: ...
    def jump(self, address: int, /) -> None: ...
    def read(self, address: int, size: int, /) -> bytes: ...
    def write(self, address: int, data: bytes, /) -> None: ...
    def uart_write(self, data: bytes, /) -> None: ...
    def uart_read(self) -> bytes: ...
    def seed_rng(self, seed: int, trace: int, /) -> None: ...
    def fail_rng(self, kind: int, words: int, /) -> None: ...
    def set_rng_jitter(self, clocks: int, /) -> None: ...
    def set_slow_sram(self, slow: bool, /) -> None: ...
    def watch_stages(self, address: int, /) -> None: ...
    def enable_fpu(self) -> None: ...
    cycles: int
    slept: int
    instructions: int
    window: tuple[int, int]
    clock_hz: int
    wait_states: int
    baud: int
    idle_polls: int
    uart_drained: bool

class Campaign:
    def __init__(
        self,
        machine: Machine,
        is_call: bool,
        window: tuple[int, int],
        max_cycles: int,
        inputs: Sequence[tuple[int, int]],
        outputs: Sequence[tuple[int, int]],
        noise_levels: Sequence[int],
        /,
    ) -> None: ...
    def finish_layout(self) -> None: ...
    def set_cancelled(self, cancelled: bool, /) -> None: ...
    site: NDArray[np.uint32]
    decision: NDArray[np.uint32]
    cycle: NDArray[np.uint32]
    cost: NDArray[np.uint8]
    first_sample: NDArray[np.uint32]
    term: NDArray[np.uint8]
    cycles: int
    first_cycle: int
    segments: list[tuple[int, int, int, int, int]]

class Worker:
    def __init__(self, campaign: Campaign, /) -> None: ...
    def run(
        self,
        mode: int,
        seed: int,
        lanes: int,
        indices: NDArray[np.uint64],
        inputs: NDArray[np.uint8],
        outputs: NDArray[np.uint8] | None,
        sums: NDArray[np.int32] | NDArray[np.int64] | None,
        traces: NDArray[np.int16] | None,
        /,
    ) -> dict[int, int]: ...
