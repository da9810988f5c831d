"""Which bytes of an operation's inputs are secret. Whatever is not known to be public is."""

from pqlab_capture.description import Buffer, Operation

_PUBLIC_BUFFERS = frozenset(
    {"pk", "ct", "msg", "mu", "sig", "length", "sk:public", "sk:rho", "sk:tr", "expected"}
)
_SEED = 32
_KEM_PUBLIC_KEY_BYTES = {
    **{"lightsaber": 672, "saber": 992, "firesaber": 1312},
    **{"ml-kem-512": 800, "ml-kem-768": 1184, "ml-kem-1024": 1568},
    **{"kyber512": 800, "kyber768": 1184, "kyber1024": 1568},
}
_TR_BYTES = {"ml-dsa": 64, "dilithium": 32}


def _secret_key_parts(scheme: str, size: int) -> list[range]:
    if scheme in _KEM_PUBLIC_KEY_BYTES:  # s, pk, H(pk), z
        s_bytes = size - _KEM_PUBLIC_KEY_BYTES[scheme] - 2 * _SEED
        return [range(s_bytes), range(size - _SEED, size)]
    for family, tr_bytes in _TR_BYTES.items():
        if scheme.startswith(family):  # rho, K, tr, s1, s2, t0
            return [range(_SEED, 2 * _SEED), range(2 * _SEED + tr_bytes, size)]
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
