"""The Neon back end as a target: natively on AArch64 Linux, and under QEMU elsewhere."""

from pqlab_capture.neon.kernels import KernelRow, measure_kernels
from pqlab_capture.neon.link import NeonLink, open_link
from pqlab_capture.neon.listing import kernel_lines, operation_lines
from pqlab_capture.neon.operations import Row, run_benchmarks

__all__ = [
    "KernelRow",
    "NeonLink",
    "Row",
    "kernel_lines",
    "measure_kernels",
    "open_link",
    "operation_lines",
    "run_benchmarks",
]
