"""The goal of verification: a signature that breaks exactly one rule is accepted."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn
from pqlab_capture.checks.faults.case import UNCHANGED, Case, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.signatures import DIGEST_BYTES, PREHASH, Signer
from pqlab_capture.reference_mldsa import MlDsa

_ERROR_SIGNATURE = 4
_DESCRIPTIONS = {
    "hash": "The response to a commitment hash that is wrong in one bit.",
    "norm": "One coefficient of z is beyond its bound.",
    "hint-order": "Two hints of one polynomial have changed places.",
    "hint-padding": "A byte after the last hint is not zero.",
    "length": "A valid signature has one byte more.",
    "forgery": "Made without the secret key. It fits if c or t1 is taken as zero.",
    "mu": "As hash, through pqlab_sig_verify_mu.",
    "digest": "As hash, through pqlab_sig_verify_digest.",
}


def _judge(status: int, _outputs: Sequence[bytes]) -> Verdict:
    if status == caller.OK:
        return dangerous("the signature is accepted")
    return UNCHANGED if status == _ERROR_SIGNATURE else caller.failed([])


def _signatures(
    signer: Signer, seed: int, large_z: int, flipped_byte: int | None = None
) -> Iterator[bytes]:
    drafts = (signer.draft(drawn(seed, "y", 64), n, flipped_byte) for n in count())
    return (each.signature for each in drafts if each.signature and each.flaws == (large_z, 0))


def _wrong_hash(signer: Signer, seed: int) -> bytes:
    place = drawn(seed, "place", 1)[0] % signer.scheme.commitment_bytes
    return next(_signatures(signer, seed, 0, place))


def invalid_signatures(signer: Signer, seed: int) -> dict[str, bytes]:
    """By the name of the one check that refuses it."""
    p, hints_at = signer.scheme, signer.hints_at
    valid = next(each for each in _signatures(signer, seed, 0) if p.rows < each[-1] < p.omega)
    rows = pairwise([0, *valid[hints_at + p.omega :]])
    pair = hints_at + next(start for start, end in rows if end - start >= 2)
    return {
        "hash": _wrong_hash(signer, seed),
        "norm": next(_signatures(signer, seed, 1)),
        "hint-order": valid[:pair] + valid[pair : pair + 2][::-1] + valid[pair + 2 :],
        "hint-padding": valid[: -p.rows - 1] + b"\x01" + valid[-p.rows :],
        "length": valid + b"\0",
        "forgery": signer.forgery(drawn(seed, "y", 64)),
    }


def verification_goal(scheme: MlDsa, seed: int) -> Goal:
    """Without its one check, verification would accept each case."""
    signer = Signer(scheme, drawn(seed, "key", 32), drawn(seed, "message", DIGEST_BYTES))
    message: list[int | Buffer] = [Buffer(signer.message), 0, 0]

    def case(name: str, function: str, signature: bytes, signed: Sequence[int | Buffer]) -> Case:
        call: list[str | int | Buffer] = [function, caller.set_symbol(scheme.name)]
        call += [Buffer(signature), *signed, Buffer(signer.public_key)]
        return caller.library_case(name, _DESCRIPTIONS[name], call, Randomness(seed, name), _judge)

    invalid = invalid_signatures(signer, seed)
    cases = [case(name, "pqlab_sig_verify", each, message) for name, each in invalid.items()]
    mu = Buffer(signer.mu, is_sized=False)
    cases.append(case("mu", "pqlab_sig_verify_mu", invalid["hash"], [mu]))
    if not scheme.round3:
        signature = _wrong_hash(signer.with_digest(signer.message), seed)
        cases.append(case("digest", "pqlab_sig_verify_digest", signature, [PREHASH, *message]))
    return Goal("an invalid signature is accepted", cases)
