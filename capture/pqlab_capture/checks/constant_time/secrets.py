"""Which bytes of an operation's inputs are secret. Whatever is not known to be public is."""

from pqlab_capture.device.description import Buffer, Operation
from pqlab_capture.reference_mldsa import MLDSA_SETS
from pqlab_capture.reference_saber import SABER_SETS
from pqlab_capture.schemes.mlkem.reference import MLKEM_SETS
from pqlab_capture.schemes.ntruprime.reference import NTRU_PRIME_SETS

_PUBLIC_BUFFERS = frozenset(
    {"pk", "ct", "msg", "mu", "sig", "length", "sk:public", "sk:rho", "sk:tr", "expected"}
)
_SEED = 32
_KEM_PUBLIC_KEY_BYTES = {kem.name: kem.public_key_bytes for kem in (*SABER_SETS, *MLKEM_SETS)}
_NTRU_PRIME = {kem.name: kem for kem in NTRU_PRIME_SETS}
_TR_BYTES = {scheme.name: scheme.tr_bytes for scheme in MLDSA_SETS}


def _secret_key_parts(scheme: str, size: int) -> list[range]:
    if scheme in _KEM_PUBLIC_KEY_BYTES:  # s, pk, H(pk), z
        s_bytes = size - _KEM_PUBLIC_KEY_BYTES[scheme] - 2 * _SEED
        return [range(s_bytes), range(size - _SEED, size)]
    if kem := _NTRU_PRIME.get(scheme):  # small polynomials, pk, rho, H(pk)
        return [range(kem.s_bytes), range(kem.s_bytes + kem.public_key_bytes, size - _SEED)]
    if scheme in _TR_BYTES:  # rho, K, tr, s1, s2, t0
        return [range(_SEED, 2 * _SEED), range(2 * _SEED + _TR_BYTES[scheme], size)]
    return [range(size)]


def secret_parts(scheme: str, buffer: Buffer) -> list[range]:
    """The secret bytes of an input, from its start."""
    if buffer.name in _PUBLIC_BUFFERS or buffer.name.endswith(":public"):
        return []
    return _secret_key_parts(scheme, buffer.size) if buffer.name == "sk" else [range(buffer.size)]


def secret_regions(operation: Operation) -> list[tuple[int, int]]:
    """(address, size) of every secret among the inputs."""
    return [
        (buffer.address + part.start, len(part))
        for buffer in operation.buffers.values()
        if buffer.is_input
        for part in secret_parts(operation.scheme, buffer)
    ]
