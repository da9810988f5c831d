from typing import Any

import numpy as np
from numpy.typing import NDArray

CLASS_COLUMNS: int

def add(
    values: NDArray[np.float64],
    count: float,
    origin: NDArray[np.float64],
    table: NDArray[Any],
    chosen: NDArray[np.int64],
    portable: bool,
    /,
) -> None: ...
def add_classes(
    sums: NDArray[np.float64] | NDArray[np.int32],
    spread: NDArray[np.float64],
    origin: NDArray[np.float64],
    labels: NDArray[np.uint16],
    table: NDArray[Any],
    chosen: NDArray[np.int64],
    portable: bool,
    /,
) -> None: ...
def weigh(
    weighed: NDArray[np.float64],
    sums: NDArray[np.float64] | NDArray[np.int32],
    weights: NDArray[np.float64],
    portable: bool,
    /,
) -> None: ...
def predict(
    power: NDArray[np.float64], words: NDArray[np.uint32], added: bool, portable: bool, /
) -> None: ...
def merge(
    values: NDArray[np.float64],
    count: float,
    other: NDArray[np.float64],
    other_count: float,
    shift: NDArray[np.float64],
    /,
) -> None: ...
def count(
    counts: NDArray[np.uint32],
    low: NDArray[np.float64],
    scale: NDArray[np.float64],
    table: NDArray[Any],
    chosen: NDArray[np.int64],
    /,
) -> None: ...
def survey(
    facts: NDArray[np.float32],
    prints: NDArray[np.uint64],
    excess: NDArray[np.float64],
    table: NDArray[Any],
    chosen: NDArray[np.int64],
    low: NDArray[Any],
    high: NDArray[Any],
    centre: NDArray[Any],
    inverse: NDArray[Any],
    weight: NDArray[np.float32],
    most: float,
    stride: int,
    portable: bool,
    /,
) -> None: ...
