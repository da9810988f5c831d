"""Cycles and memory of a device's operations, on fresh inputs, with every output checked."""

from pqlab_capture.bench.operations import Measurement, run_benchmarks
from pqlab_capture.bench.rounds import choose_schemes
from pqlab_capture.bench.runner import WrongAnswerError

__all__ = ["Measurement", "WrongAnswerError", "choose_schemes", "run_benchmarks"]
