"""The RAM that a masked operation's inputs take beyond their standard encoding."""

from pqlab_capture.device import Device, Operation
from pqlab_capture.values import value_sizes

_KEY_HASH_BYTES = 32


def _input_bytes(operation: Operation) -> int:
    return sum(buffer.size for buffer in operation.buffers.values() if buffer.is_input)


def key_excess(device: Device, operation: Operation) -> int:
    """What the inputs hold beyond the unmasked operation's, with each secret counted twice.

    A KEM's secret key holds its public key and that key's hash, which need no shares. Of a signing
    key, K, s1 and s2 need them. A gadget with no unmasked form has no encoding to exceed.
    """
    plain = {
        op.name: op for op in device.operations if op.scheme == operation.scheme and not op.masked
    }
    twin = plain.get(operation.name)
    if not operation.masked or twin is None:
        return 0
    sizes = value_sizes(twin)[0]
    secrets = {name: size for name, size in sizes.items() if f"{name}.0" in operation.buffers}
    if "sk" in sizes and "encaps" in plain:
        secrets["sk"] = sizes["sk"] - plain["encaps"].buffers["pk"].size - _KEY_HASH_BYTES
    elif "sk" in sizes:
        shares = (b for b in operation.buffers.values() if b.name.startswith("sk:"))
        secrets["sk"] = sum(buffer.size for buffer in shares if buffer.name.endswith(".1"))
    return max(_input_bytes(operation) - _input_bytes(twin) - sum(secrets.values()), 0)
