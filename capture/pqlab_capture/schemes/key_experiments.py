"""The experiments on the handling of a masked key, which KEMs and signature schemes have alike."""

from collections.abc import Callable
from dataclasses import replace

from pqlab_capture.schemes.experiment import Derived, Experiment, Part, Replay, Values
from pqlab_capture.schemes.replay import KEY_IS_SOUND, Tag


def keygen_from_seed(keygen: Experiment) -> Experiment:
    """The experiment on key generation, with its coins as a seed in two shares."""
    assert keygen.expect is not None
    assert keygen.replay is not None
    assert keygen.replay.outputs is not None
    expect, releases, outputs = keygen.expect, keygen.replay.releases, keygen.replay.outputs

    def as_coins(inputs: Values) -> Values:
        return {"coins": inputs["seed"]}

    return replace(
        keygen,
        name=f"{keygen.name}-seed",
        operation="keygen-seed",
        description=f"{keygen.description} The caller supplies the seed, in two shares.",
        # With masks off, a seed of zeros is two blank shares, which the library refuses.
        parts=tuple(
            replace(part, value="seed", extreme=b"\xff" * part.size) for part in keygen.parts
        ),
        expect=lambda inputs: expect(as_coins(inputs)),
        scope_stage="refresh",
        replay=Replay(
            lambda fixed: [each for each in releases(fixed) if each.tag != Tag.SEED_CHECK],
            lambda inputs, own, fixed: outputs(as_coins(inputs), own, fixed),
        ),
    )


def check_key(
    scheme: str, key: tuple[Part, ...], public_parts: Callable[[bytes, int], Derived]
) -> Experiment:
    """`public_parts` gives the fixed parts of `key` that belong to its tested ones."""
    return Experiment(
        f"{scheme}.check-sk",
        scheme,
        "check-sk",
        "A whole check of a key, with its true secrets against random ones under the same public "
        "parts. Masked code is given the verdict 'sound' in both classes, so this passes only if "
        "nothing before the verdict tells a sound key from a damaged one.",
        "key",
        key,
        lambda _inputs: {},
        "compare",
        Replay(lambda _fixed: [KEY_IS_SOUND], lambda _inputs, _own, _fixed: {"valid": b"\1"}),
        public_parts,
        ("sound key", "damaged key"),
    )


def refresh_key(scheme: str, key: tuple[Part, ...]) -> Experiment:
    """`key` is the parts of a secret key."""
    return Experiment(
        f"{scheme}.refresh-key",
        scheme,
        "refresh-key",
        "Sharing a whole key afresh, with fixed against random secrets.",
        "key",
        key,
        dict,
        "refresh",
    )
