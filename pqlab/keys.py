"""`pqlab.keygen`, `encaps`, `decaps`, `sign` and `verify`: one operation on the target."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import TypedDict, Unpack, get_args

from pqlab.key_encodings import Encoding
from pqlab.key_jobs import KeyJobs, prehash_named
from pqlab_capture.bytefile import ByteFile
from pqlab_capture.device import Message
from pqlab_capture.errors import InputError
from pqlab_capture.oneshot import Outcome
from pqlab_capture.targets import Target, connect

Content = bytes | Iterable[bytes]
KeyData = bytes | str


class Options(TypedDict, total=False):
    """The keywords that `keygen`, `encaps`, `decaps`, `sign` and `verify` all take.

    Attributes:
        target: From `pqlab.connect`; by default a new simulator.
        masked: Run the masked operation, on shares that the host makes. `verify` has none.
        seed: For tests, where the operation draws coins: repeatable results that are not secret.
        report: Is called with the run's `Outcome`, which has its cycles and stack use.
    """

    target: Target | None
    masked: bool
    seed: int | None
    report: Callable[[Outcome], None]


def keygen(
    scheme: str,
    *,
    from_seed: KeyData | None = None,
    encoding: Encoding = "raw",
    **options: Unpack[Options],
) -> tuple[bytes, bytes]:
    """Return a new public key and its secret key, for a KEM or a signature scheme.

    Here and in the next four functions, `scheme` is a name from `pqlab list`, and keys, ciphertexts
    and signatures are bytes in the scheme's standard encoding. A key that you give may also be the
    content of any file that the commands read: PEM, DER, hex or, for a secret key, its seed.

    Args:
        from_seed: Derive the keys from this secret seed, which may be inside PKCS#8.
        encoding: "pem" or "der" gives SubjectPublicKeyInfo and PKCS#8, for ML-KEM and ML-DSA.

    Raises:
        InputError: An argument is wrong or, in the other four, a key is malformed.
        TargetError: The target failed.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-kem-768")
        >>> len(pk), len(sk)
        (1184, 2400)
        >>> pqlab.keygen("ml-dsa-44", encoding="pem")[0].splitlines()[0]
        b'-----BEGIN PUBLIC KEY-----'
    """
    if encoding not in get_args(Encoding):
        raise InputError(f"there is no encoding {encoding!r}; choose raw, pem or der")
    seed = None if from_seed is None else _as_file("from_seed", from_seed)
    outputs = _perform(scheme, "keygen", options, lambda jobs: jobs.keygen(seed, encoding))
    return outputs["pk"], outputs["sk"]


def encaps(scheme: str, pk: KeyData, **options: Unpack[Options]) -> tuple[bytes, bytes]:
    """Return a ciphertext for the public key `pk`, and the 32-byte shared secret that it carries.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-kem-768")
        >>> ct, ss = pqlab.encaps("ml-kem-768", pk)
        >>> len(ct), len(ss)
        (1088, 32)
    """
    outputs = _run(scheme, "encaps", {"pk": pk}, {}, options)
    return outputs["ct"], outputs["ss"]


def decaps(scheme: str, sk: KeyData, ct: bytes, **options: Unpack[Options]) -> bytes:
    """Check the secret key `sk`, and return the 32-byte shared secret of the ciphertext `ct`.

    A damaged ciphertext, or one for another key, gives an unrelated secret and no error.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("saber")
        >>> ct, ss = pqlab.encaps("saber", pk)
        >>> pqlab.decaps("saber", sk, ct, masked=True) == ss
        True
    """
    return _run(scheme, "decaps", {"sk": sk}, {"ct": ct}, options)["ss"]


def sign(
    scheme: str,
    sk: KeyData,
    message: Content | None = None,
    *,
    context: bytes = b"",
    mu: bytes | None = None,
    internal: bool = False,
    prehash: str | None = None,
    allow_weaker: bool = False,
    deterministic: bool = False,
    **options: Unpack[Options],
) -> bytes:
    """Return the signature of `message`, or of a `mu` that was computed elsewhere.

    Args:
        message: Bytes of any length, or blocks of bytes, such as an open binary file.
        context: ML-DSA's context, of up to 255 bytes. Dilithium has none.
        mu: Instead of a message and its context: their 64-byte hash.
        internal: Hash the message as it stands, as ML-DSA.Sign_internal does.
        prehash: For HashML-DSA, the function that the host hashes the message with, such as
            "SHA2-512", "SHA3-384" or "SHAKE-256".
        allow_weaker: Take a `prehash` whose digest is too short for the set's strength.
        deterministic: Draw no coins, so that the signature repeats.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-dsa-44")
        >>> len(pqlab.sign("ml-dsa-44", sk, b"hello", context=b"boot"))
        2420
    """
    inputs, streamed = _subject(message, context, mu, internal, prehash, allow_weaker)
    return _run(scheme, "sign", {"sk": sk}, inputs, options, streamed, deterministic)["sig"]


def verify(
    scheme: str,
    pk: KeyData,
    signature: bytes,
    message: Content | None = None,
    *,
    context: bytes = b"",
    mu: bytes | None = None,
    internal: bool = False,
    prehash: str | None = None,
    allow_weaker: bool = False,
    **options: Unpack[Options],
) -> bool:
    """Return whether `signature`, of any length, is valid. The arguments are those of `sign`.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-dsa-44")
        >>> signature = pqlab.sign("ml-dsa-44", sk, b"hello")
        >>> [pqlab.verify("ml-dsa-44", pk, signature, text) for text in (b"hello", b"jello")]
        [True, False]
    """
    inputs, streamed = _subject(message, context, mu, internal, prehash, allow_weaker)
    inputs |= {"sig": signature}
    return _run(scheme, "verify", {"pk": pk}, inputs, options, streamed)["valid"] == b"\1"


def _subject(
    message: Content | None,
    context: bytes,
    mu: bytes | None,
    internal: bool,
    prehash: str | None,
    weaker: bool,
) -> tuple[dict[str, bytes], Message | None]:
    if isinstance(message, str) or isinstance(context, str):
        raise InputError("a message or a context is bytes; encode the text first")
    prehash = prehash_named(prehash, weaker)
    if mu is None and message is not None:
        return {}, Message(message, context, internal, prehash, weaker)
    if mu is None or message is not None:
        raise InputError("give either a message or mu")
    if context or internal or prehash:
        raise InputError(
            "mu has the context in it already; leave out `context`, `internal` and `prehash`"
        )
    return {"mu": mu}, None


def _as_file(name: str, key: KeyData) -> ByteFile:
    return ByteFile(name, key.encode() if isinstance(key, str) else bytes(memoryview(key)))


def _perform(
    scheme: str, name: str, options: Options, job: Callable[[KeyJobs], Outcome]
) -> Mapping[str, bytes]:
    # A misspelt `target` must not quietly become the simulator.
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
    given, masked = options.get("target"), options.get("masked", False)
    with connect() if given is None else nullcontext(given) as target:
        outcome = job(
            KeyJobs(target, scheme, masked, target.name, options.get("seed"), warnings.warn)
        )
    if "report" in options:
        options["report"](outcome)
    return outcome.outputs


def _run(
    scheme: str,
    name: str,
    keys: Mapping[str, KeyData],
    inputs: Mapping[str, bytes],
    options: Options,
    message: Message | None = None,
    deterministic: bool = False,
) -> Mapping[str, bytes]:
    files = {key: _as_file(key, value) for key, value in keys.items()}

    def job(jobs: KeyJobs) -> Outcome:
        return jobs.run(name, {**jobs.read(name, files), **inputs}, message, deterministic)

    return _perform(scheme, name, options, job)
