"""The goal of verification: it accepts a signature that breaks one rule, or is of other data."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from pqlab_capture.checks.faults import caller
from pqlab_capture.checks.faults.caller import Buffer, Randomness, drawn
from pqlab_capture.checks.faults.case import UNCHANGED, Case, Goal, Verdict, dangerous
from pqlab_capture.checks.faults.signatures import DIGEST_BYTES, PREHASH, Signer
from pqlab_capture.reference_mldsa import MlDsa, shake

_ERROR_SIGNATURE = 4
_RATE, _LANE = 136, 8
_ONE_BIT = b"\1".ljust(_LANE, b"\0")
_VERIFY, _IN_PIECES = "pqlab_sig_verify", "caller_verify_in_pieces"
_DESCRIPTIONS = {
    "hash": "The response to a commitment hash that is wrong in one bit.",
    "norm": "One coefficient of z is beyond its bound.",
    "hint-order": "Two hints of one polynomial have changed places.",
    "hint-padding": "A byte after the last hint is not zero.",
    "length": "A valid signature has one byte more.",
    "forgery": "Made without the secret key. It fits if c or t1 is taken as zero.",
    "mu": "As hash, through pqlab_sig_verify_mu.",
    "digest": "As hash, through pqlab_sig_verify_digest.",
    "word": "The message has a bit set in its last word, which is zero in the signed one.",
    "appended": "A word follows the signed message, which ends with a block of the hash.",
    "truncated": "That message has lost its last word, which is zero.",
    "block": "A block of zeros follows that message.",
    "prefixed": "The signed message follows what the hash takes in just before it.",
    "context": "A signature without a context is given one.",
    "key": "The signer hashed a public key whose last word is zero.",
    "pieces": "A piece of one word follows the signed message, through pqlab_sig_hash_update.",
    "digest-word": "As word, through pqlab_sig_verify_digest.",
    "digest-context": "As context, through pqlab_sig_verify_digest.",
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


class _Cases:
    def __init__(self, signer: Signer, seed: int) -> None:
        self._signer, self._seed = signer, seed

    def _case(self, name: str, function: str, signature: bytes, *signed: int | Buffer) -> Case:
        call: list[str | int | Buffer] = [function, caller.set_symbol(self._signer.scheme.name)]
        call += [Buffer(signature), *signed, Buffer(self._signer.public_key)]
        sources = Randomness(self._seed, name)
        return caller.library_case(name, _DESCRIPTIONS[name], call, sources, _judge)

    def _valid(self, signer: Signer) -> bytes:
        return next(_signatures(signer, self._seed, 0))

    def of_invalid_signatures(self) -> Iterator[Case]:
        signer = self._signer
        message = Buffer(signer.message), 0, 0
        invalid = invalid_signatures(signer, self._seed)
        for name, signature in invalid.items():
            yield self._case(name, _VERIFY, signature, *message)
        mu = Buffer(signer.mu, is_sized=False)
        yield self._case("mu", "pqlab_sig_verify_mu", invalid["hash"], mu)
        if not signer.scheme.round3:
            signature = _wrong_hash(signer.with_digest(signer.message), self._seed)
            yield self._case("digest", "pqlab_sig_verify_digest", signature, PREHASH, *message)

    def of_other_messages(self) -> Iterator[Case]:
        """What is lost in absorbing acts as zeros, so the signed message has zeros there."""
        p, key = self._signer.scheme, self._signer.public_key
        tr, prefix = shake(key, p.tr_bytes), b"" if p.round3 else bytes(2)
        start = drawn(self._seed, "text", 2 * _RATE - len(tr + prefix) - _LANE)
        signed = start + bytes(_LANE)
        signature = self._valid(self._signer.with_message(signed))
        messages = {
            "word": start + _ONE_BIT,
            "appended": signed + _ONE_BIT,
            "truncated": start,
            "block": signed + bytes(_RATE),
            "prefixed": (prefix or tr) + signed,
        }
        for name, message in messages.items():
            yield self._case(name, _VERIFY, signature, Buffer(message), 0, 0)
        if not p.round3:
            yield self._case("context", _VERIFY, signature, Buffer(signed), Buffer(_ONE_BIT))
        other_tr = shake(key[:-_LANE] + bytes(_LANE), p.tr_bytes)
        for_other_key = self._valid(self._signer.with_mu(shake(other_tr + prefix + signed, 64)))
        yield self._case("key", _VERIFY, for_other_key, Buffer(signed), 0, 0)
        yield self._case("pieces", _IN_PIECES, signature, Buffer(signed), Buffer(_ONE_BIT))

    def of_other_digests(self) -> Iterator[Case]:
        """The digest's last five bytes are all that the hash's second block holds."""
        start, function = self._signer.message[:-4], "pqlab_sig_verify_digest"
        signed = start + bytes(4)
        signature = self._valid(self._signer.with_digest(signed))
        altered, context = Buffer(start + _ONE_BIT[:4]), Buffer(_ONE_BIT)
        yield self._case("digest-word", function, signature, PREHASH, altered, 0, 0)
        yield self._case("digest-context", function, signature, PREHASH, Buffer(signed), context)


def verification_goal(scheme: MlDsa, seed: int) -> Goal:
    """Without its one check, or with the altered part lost, verification would accept each case."""
    signer = Signer(scheme, drawn(seed, "key", 32), drawn(seed, "message", DIGEST_BYTES))
    made = _Cases(signer, seed)
    cases = [*made.of_invalid_signatures(), *made.of_other_messages()]
    if not scheme.round3:
        cases += made.of_other_digests()
    return Goal("an invalid signature is accepted", cases)
