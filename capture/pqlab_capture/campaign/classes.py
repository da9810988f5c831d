"""From a user's choice of the fixed value to the inputs of both classes."""

import os
from dataclasses import dataclass
from pathlib import Path

from pqlab_capture.bytefile import read_bytes
from pqlab_capture.schemes.experiment import Experiment, Inputs

EXTREME = "extreme"
"""As a fixed value, unless a file has this name: the experiment's own second one."""


@dataclass(frozen=True)
class Classes:
    """How the two classes are chosen."""

    seed: int
    fixed: bytes | str | os.PathLike[str] | None
    identical: bool

    def inputs(self, experiment: Experiment) -> Inputs:
        """The experiment's inputs. Without a fixed value, it has its usual one or the seed's."""
        fixed = self.fixed
        if str(fixed) == EXTREME and not Path(EXTREME).is_file():
            fixed = experiment.extreme
        if fixed is not None and not isinstance(fixed, bytes):
            fixed = read_bytes(fixed, experiment.tested_size, "the fixed value")
        return Inputs(experiment, self.seed, fixed, self.identical)
