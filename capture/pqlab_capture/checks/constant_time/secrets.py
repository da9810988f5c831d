"""Which bytes of an operation's inputs are secret. Whatever is not known to be public is."""

from pqlab_capture.device.description import Buffer, Operation
from pqlab_capture.schemes.families import parameter_set

_PUBLIC_BUFFERS = frozenset(
    {"pk", "ct", "msg", "mu", "sig", "length", "sk:public", "sk:rho", "sk:tr", "expected"}
)


def secret_parts(scheme: str, buffer: Buffer) -> list[range]:
    """The secret bytes of an input, from its start."""
    if buffer.name in _PUBLIC_BUFFERS or buffer.name.endswith(":public"):
        return []
    whole = range(buffer.size)
    if buffer.name == "sk":
        return [whole[part] for part in parameter_set(scheme).secret_key_parts]
    return [whole]


def secret_regions(operation: Operation) -> list[tuple[int, int]]:
    """(address, size) of every secret among the inputs."""
    return [
        (buffer.address + part.start, len(part))
        for buffer in operation.buffers.values()
        if buffer.is_input
        for part in secret_parts(operation.scheme, buffer)
    ]
