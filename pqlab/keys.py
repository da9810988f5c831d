"""`pqlab.keygen`, `encaps`, `decaps`, `sign` and `verify`: one operation on the target."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import TypedDict, Unpack

from pqlab_capture.device import Message, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError
from pqlab_capture.oneshot import Outcome, find_for_keys, run_once
from pqlab_capture.schemes.families import key_fault
from pqlab_capture.targets import Target, connect
from pqlab_capture.values import signature_inputs

Content = bytes | Iterable[bytes]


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


def keygen(scheme: str, **options: Unpack[Options]) -> tuple[bytes, bytes]:
    """Return a new public key and its secret key, for a KEM or a signature scheme.

    Here and in the next four functions, `scheme` is a name from `pqlab list`, and keys, ciphertexts
    and signatures are bytes in the scheme's standard encoding.

    Raises:
        InputError: An argument is wrong or, in the other four, a key is malformed.
        TargetError: The target failed.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-kem-768")
        >>> len(pk), len(sk)
        (1184, 2400)
    """
    outputs = _run(scheme, "keygen", {}, options)
    return outputs["pk"], outputs["sk"]


def encaps(scheme: str, pk: bytes, **options: Unpack[Options]) -> tuple[bytes, bytes]:
    """Return a ciphertext for the public key `pk`, and the 32-byte shared secret that it carries.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-kem-768")
        >>> ct, ss = pqlab.encaps("ml-kem-768", pk)
        >>> len(ct), len(ss)
        (1088, 32)
    """
    outputs = _run(scheme, "encaps", {"pk": pk}, options)
    return outputs["ct"], outputs["ss"]


def decaps(scheme: str, sk: bytes, ct: bytes, **options: Unpack[Options]) -> bytes:
    """Check the secret key `sk`, and return the 32-byte shared secret of the ciphertext `ct`.

    A damaged ciphertext, or one for another key, gives an unrelated secret and no error.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("saber")
        >>> ct, ss = pqlab.encaps("saber", pk)
        >>> pqlab.decaps("saber", sk, ct, masked=True) == ss
        True
    """
    return _run(scheme, "decaps", {"sk": sk, "ct": ct}, options)["ss"]


def sign(
    scheme: str,
    sk: bytes,
    message: Content | None = None,
    *,
    context: bytes = b"",
    mu: bytes | None = None,
    internal: bool = False,
    deterministic: bool = False,
    **options: Unpack[Options],
) -> bytes:
    """Return the signature of `message`, or of a `mu` that was computed elsewhere.

    Args:
        message: Bytes of any length, or blocks of bytes, such as an open binary file.
        context: ML-DSA's context, of up to 255 bytes. Dilithium has none.
        mu: Instead of a message and its context: their 64-byte hash.
        internal: Hash the message as it stands, as ML-DSA.Sign_internal does.
        deterministic: Draw no coins, so that the signature repeats.

    Example:
        >>> import pqlab
        >>> pk, sk = pqlab.keygen("ml-dsa-44")
        >>> len(pqlab.sign("ml-dsa-44", sk, b"hello", context=b"boot"))
        2420
    """
    inputs, streamed = _subject(message, context, mu, internal)
    return _run(scheme, "sign", {"sk": sk, **inputs}, options, streamed, deterministic)["sig"]


def verify(
    scheme: str,
    pk: bytes,
    signature: bytes,
    message: Content | None = None,
    *,
    context: bytes = b"",
    mu: bytes | None = None,
    internal: bool = False,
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
    inputs, streamed = _subject(message, context, mu, internal)
    inputs |= {"pk": pk, "sig": signature}
    return _run(scheme, "verify", inputs, options, streamed)["valid"] == b"\1"


def _subject(
    message: Content | None, context: bytes, mu: bytes | None, internal: bool
) -> tuple[dict[str, bytes], Message | None]:
    if isinstance(message, str) or isinstance(context, str):
        raise InputError("a message or a context is bytes; encode the text first")
    if mu is None and message is not None:
        return {}, Message(message, context, internal)
    if mu is None or message is not None:
        raise InputError("give either a message or mu")
    if context or internal:
        raise InputError("mu has the context in it already; leave out `context` and `internal`")
    return {"mu": mu}, None


def _run(
    scheme: str,
    name: str,
    inputs: dict[str, bytes],
    options: Options,
    message: Message | None = None,
    deterministic: bool = False,
) -> Mapping[str, bytes]:
    # A misspelt `target` must not quietly become the simulator.
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
    given = options.get("target")
    with connect() if given is None else nullcontext(given) as target:
        operation = find_for_keys(target.device, scheme, name, options.get("masked", False))
        if "sig" in inputs:
            inputs = inputs | signature_inputs(inputs["sig"], operation.buffers["sig"].size)
        try:
            outcome = run_once(
                target,
                operation,
                inputs,
                port=target.name,
                seed=options.get("seed"),
                warn=warnings.warn,
                deterministic=deterministic,
                message=message,
            )
        except StatusError as error:
            if error.status != Status.KEY:
                raise
            key = "sk" if "sk" in inputs else "pk"
            fault = key_fault(operation.scheme, key)
            raise InputError(f"{key} is no {operation.scheme} key: {fault}") from None
    if "report" in options:
        options["report"](outcome)
    return outcome.outputs
