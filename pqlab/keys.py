"""`pqlab.keygen`, `encaps`, `decaps`, `sign` and `verify`: one operation on the target.

Each takes the name of a scheme and these keywords (docs/keys.md):

    target: From `pqlab.connect`; by default a new simulator.
    masked: Run the masked operation, on shares that the host makes. `verify` has none.
    seed: For tests, where the operation draws coins: repeatable results that are not secret.
    report: Is given the run's `Outcome`, with its cycles and stack use.

Each raises `InputError` for a wrong argument or a malformed key, and `TargetError` if the target
fails.

Example:
    >>> pk, sk = keygen("ml-dsa-44")
    >>> verify("ml-dsa-44", pk, sign("ml-dsa-44", sk, b"hello"), b"hello")
    True
"""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import TypedDict, Unpack

from pqlab_capture.device import Message, StatusError
from pqlab_capture.device.protocol import Status
from pqlab_capture.errors import InputError
from pqlab_capture.schemes.families import key_fault
from pqlab_capture.targets import Target, connect
from pqlab_capture.targets.oneshot import Outcome, find_for_keys, run_once
from pqlab_capture.values import signature_inputs

Content = bytes | Iterable[bytes]


class Options(TypedDict, total=False):
    """The keywords that every function takes."""

    target: Target | None
    masked: bool
    seed: int | None
    report: Callable[[Outcome], None]


def keygen(scheme: str, **options: Unpack[Options]) -> tuple[bytes, bytes]:
    """Return a new public key and its secret key."""
    outputs = _run(scheme, "keygen", {}, options)
    return outputs["pk"], outputs["sk"]


def encaps(scheme: str, pk: bytes, **options: Unpack[Options]) -> tuple[bytes, bytes]:
    """Return a ciphertext and the shared secret that it carries."""
    outputs = _run(scheme, "encaps", {"pk": pk}, options)
    return outputs["ct"], outputs["ss"]


def decaps(scheme: str, sk: bytes, ct: bytes, **options: Unpack[Options]) -> bytes:
    """Check the secret key, and return the shared secret; an unrelated one for a wrong `ct`."""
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

    The message is bytes, or blocks of bytes, as from a binary file. With `internal` it is hashed as
    it stands, as in ML-DSA.Sign_internal.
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
    """Return whether `signature`, of any length, is valid. The arguments are those of `sign`."""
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
