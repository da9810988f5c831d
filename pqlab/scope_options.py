"""The options that set up a ChipWhisperer, for `tvla` and `check`."""

from dataclasses import dataclass

from pqlab.tvla_options import PathName, refuse
from pqlab_capture.targets import Target, connect, target_kind

SAMPLES_PER_CYCLE = 4


@dataclass(frozen=True)
class ScopeOptions:
    """Each is None if the user left it out."""

    samples_per_cycle: int | None = None
    gain: float | None = None
    clock: int | None = None
    serial_number: str | None = None

    def by_name(self) -> dict[str, object]:
        """The options as the command line spells them."""
        return {name.replace("_", "-"): value for name, value in vars(self).items()}

    def require_scope(self, target: str) -> None:
        """Refuse these options for a target without a scope."""
        if target_kind(target) != "chipwhisperer":
            refuse(self.by_name(), "sets up a scope; leave it out, or add --target chipwhisperer")

    def connect(
        self, target: str, image: PathName | None, seed: int = 0, profile: str | None = None
    ) -> Target:
        """Open the target. Use the result in a `with`."""
        self.require_scope(target)
        per_cycle = SAMPLES_PER_CYCLE if self.samples_per_cycle is None else self.samples_per_cycle
        connected = connect(
            target,
            image=image,
            seed=seed,
            serial_number=self.serial_number,
            clock_hz=self.clock,
            samples_per_cycle=per_cycle,
            profile=profile,
        )
        if connected.scope is not None and self.gain is not None:
            try:
                connected.scope.gain_db = self.gain
            except BaseException:
                connected.close()
                raise
        return connected
