"""Shows that a campaign which found no leak could have found one.

Its cycles must handle every share of the secret. And a control must leak there: the same code
without masks, under the same model, noise and criterion. It gets half of the traces, since a leak
that all of them barely show is missed as often as it is found.
"""

import itertools
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pqlab_analysis.result import Result
from pqlab_analysis.scan import Scan
from pqlab_analysis.soundness.judge import FEWEST
from pqlab_capture.campaign.feed import Feed
from pqlab_capture.campaign.plan import Variant
from pqlab_capture.campaign.progress import Phase
from pqlab_capture.campaign.simulated.caveats import Caveats
from pqlab_capture.campaign.simulated.handled_shares import Secret, find_secrets
from pqlab_capture.campaign.simulated.remote import Remote
from pqlab_capture.campaign.simulated.subject import Subject
from pqlab_capture.campaign.simulated.survey import survey
from pqlab_capture.campaign.simulated.totals import FEWEST_VISITS
from pqlab_capture.campaign.simulated.trials import Trials, looks
from pqlab_capture.errors import InputError, TargetError
from pqlab_sim.errors import FaultError
from pqlab_sim.lockstep import Lockstep

_EXCERPT_CYCLES = 20_000  # beyond the first access to the last share


def _excerpt(subject: Subject, lockstep: Lockstep) -> tuple[int, int] | None:
    """The cycles of a long trace in which it first reads the shares, or else its first ones.

    What holds there holds in all of it, and costs far less to show.
    """
    layout = lockstep.layout
    secrets = [
        [layout.first_access(address, slot.span) for address in slot.addresses]
        for slot in subject.feed.secret_slots
    ]
    read = [[c for c in shares if c is not None] for shares in secrets if None not in shares]
    if not read:
        cycles = [layout.start]
    else:
        cycles = [*itertools.chain(*read)] if subject.is_call else min(read, key=max)
    start, end = min(cycles), min(max(cycles) + _EXCERPT_CYCLES, layout.start + layout.cycles)
    if window := lockstep.recording.window:
        end = min(end, window[1])
    saves = layout.cycles > 2 * max(end - start, _EXCERPT_CYCLES)
    return (start, end) if start < end and saves else None


class Control:
    """The checks behind a pass of one campaign, which ran on `lockstep` and gave `result`."""

    def __init__(
        self, subject: Subject, lockstep: Lockstep, result: Result, trials: Trials
    ) -> None:
        self._subject = subject
        self._result = result
        self._trials = trials
        self._plan = plan = trials.plan
        self._simulation = trials.simulation
        self._feed = replace(subject.feed, inputs=subject.feed.inputs.distinct())
        masked = subject.variant is Variant.MASKED
        self._is_own_control = not masked and not subject.feed.inputs.identical
        self._narrowed = bool(plan.window or plan.stage)
        self._looks = looks(plan.traces // 2)
        self._views = [lockstep]
        if window := _excerpt(subject, lockstep):
            recording = replace(lockstep.recording, window=window)
            with suppress(InputError):  # if those cycles handle no data
                self._views.insert(0, survey(subject, recording, plan.seed, 2))

    def run(self) -> Caveats:
        """A defect, or else what the report's set-up is to say."""
        secrets = self._secrets()
        if any(secret.missed for secret in secrets):
            return Caveats(defects=[self._unhandled(secrets)])
        names = (secret.whole_name for secret in secrets)
        caveats = Caveats(setup={"Seen in the traces": ", ".join(names)})
        if self._result.defects or min(self._result.class_traces) < FEWEST:
            return caveats
        try:
            shown = self._leak()
        except (FaultError, TargetError) as error:
            caveats.defects.append(
                f"The control with masks off did not run ({error}), so nothing shows that these "
                "traces could find a leak. Let the code run with masks of zero."
            )
            return caveats
        caveats.setup["Control"] = shown or "does not leak"
        if not shown:
            caveats.defects.append(self._blind())
        elif not self._result.verdict.max_abs_t and not self._result.divergences:
            caveats.defects.append(
                "Every t is 0, as no sample varies from trace to trace, so the test could not "
                "fail. Choose an experiment whose inputs vary, or leave the masks on."
            )
        elif doubt := self._layout_in_doubt():
            caveats.defects.append(doubt)
        return caveats

    def _layout_in_doubt(self) -> str | None:
        """A pass must not rest on a guess of where the shares lie."""
        for rival in self._subject.rivals():
            if rival.prepare is None:
                return rival.doubt
            subject, simulation = rival.prepare(), self._simulation
            lockstep = survey(subject, simulation.recording, self._plan.seed, simulation.scouts)
            if self._traces_to_leak(lockstep, subject.feed, self._looks):
                return rival.doubt
        return None

    def _secrets(self) -> list[Secret]:
        """All that a user has declared. Of an experiment's, one whole secret will do: its stages
        take them one at a time."""
        for lockstep in self._views:
            secrets = []
            for secret in find_secrets(lockstep, self._subject, self._plan.seed):
                if not secret.missed and not self._subject.is_call:
                    return [secret]
                secrets.append(secret)
            if not any(secret.missed for secret in secrets):
                break
        return secrets

    def _unhandled(self, secrets: list[Secret]) -> str:
        names = " or ".join(secret.missed_name for secret in secrets if secret.missed)
        remedies = []
        if self._narrowed:
            where = "--window" if self._subject.is_call else "--window or --stage"
            remedies.append(f"trace cycles that do, with another {where}")
        if self._subject.is_call:
            remedies.append("give each pointer that the function takes with --arg")
            remedies.append("declare only the secrets that it reads")
        remedy = ", or ".join(remedies) or "check the firmware with `pqlab kat`"
        return (
            f"The traced cycles never handle {names}, so they could not show a leak of the "
            f"secret. {remedy[0].upper()}{remedy[1:]}."
        )

    def _blind(self) -> str:
        plan = self._plan
        remedies = ["more --traces"]
        if self._simulation.recording.noise:
            remedies.append("less --noise")
        if plan.criteria.threshold is not None:
            remedies.append("a lower --threshold")
        if self._narrowed:
            remedies.append("cycles from where the secret is first read")
        cause = f"Even without masks, half of the {plan.traces:,} traces do not show the secret"
        if self._is_own_control:
            cause = f"The secret has no masks, yet {plan.traces:,} traces do not show it"
        return (
            f"{cause}, so they could miss any flaw. Use {', '.join(remedies)}, or another --fixed "
            "value."
        )

    def _leak(self) -> str | None:
        """Which control leaks and how soon, in words."""
        if self._is_own_control:
            return None
        classes = " and classes that differ" * self._subject.feed.inputs.identical
        # Unless the code masks them afresh before the window, clear inputs are control enough.
        first = self._looks[0]
        for lockstep in self._views:
            if self._traces_to_leak(lockstep, replace(self._feed, masks=False), [first]):
                return f"leaks within {first:,} traces, with unmasked inputs{classes}"
        if traces := self._traces_to_leak_with_masks_off():
            return f"leaks within {traces:,} traces, with no masks{classes}"
        return None

    def _traces_to_leak_with_masks_off(self) -> int | None:
        subject, seed, simulation = self._subject, self._plan.seed, self._simulation
        assert subject.prepare_again is not None
        with tempfile.TemporaryDirectory() as folder:
            # The image's own file may have been built again during a long campaign.
            image = Path(folder, subject.machine.image.path.name)
            image.write_bytes(subject.machine.image.content)
            masks = subject.variant is Variant.UNMASKED  # such code has no switch
            control = subject.prepare_again(image=image, inputs=self._feed.inputs, masks=masks)
            lockstep = survey(control, simulation.recording, seed, simulation.scouts)
            remote = None
            if simulation.cluster:
                remote = Remote(simulation.cluster, control, lockstep, seed, simulation.scouts)
            return self._traces_to_leak(lockstep, control.feed, self._looks, remote)

    def _traces_to_leak(
        self, lockstep: Lockstep, feed: Feed, counts: Iterable[int], remote: Remote | None = None
    ) -> int | None:
        """The first of `counts` at which a sample leaks, at the level of the campaign's tests."""
        scan = Scan(self._plan.criteria, self._result.verdict.tests)
        with self._trials.begin(Phase.CONTROL, lockstep, feed, remote) as trial:
            for traces in counts:
                trial.extend(traces)
                if min(trial.totals.class_traces) < FEWEST_VISITS:
                    continue  # a few traces can agree by chance, which looks like a certain leak
                for start in trial.totals.chunk_starts:
                    for piece in trial.totals.pieces(start):
                        classes = piece.moments(0, 2), piece.moments(1, 3)
                        if scan.add_classes(piece.start, *classes).leaking.any():
                            return traces
        return None
