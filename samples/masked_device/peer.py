"""The other side of the device's key exchange. It uses none of pqlab's code."""

import argparse
import hashlib
import hmac
import sys

import serial
from Crypto.Hash import KMAC256
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA65PublicKey
from cryptography.hazmat.primitives.asymmetric.mlkem import MLKEM768PublicKey


def read_value(port: serial.Serial, name: str) -> bytes:
    """The bytes of the next line that begins with `name`."""
    while line := port.readline().decode(errors="replace"):
        word, _, rest = line.strip().partition(" ")
        if word == name:
            return bytes.fromhex(rest)
        if word == "error:":
            raise ValueError(f"the device says: {rest}")
    raise ValueError("the device does not answer")


def read_time(port: serial.Serial) -> str:
    """Ask until the device answers, since it hears nothing while it boots."""
    for _ in range(12):
        port.write(b"time\n")
        while line := port.readline().decode(errors="replace"):
            if line.startswith("uptime"):
                return line.strip()
            if line.startswith("cannot start"):
                raise ValueError(f"the device says: {line.strip()}")
    raise ValueError("the device does not answer")


def read_public_keys(port: serial.Serial) -> tuple[bytes, bytes]:
    """In a product the peer has these beforehand, from a certificate or the factory."""
    port.write(b"keys\n")
    return read_value(port, "ml-kem-768"), read_value(port, "ml-dsa-65")


def kmac(key: bytes, message: bytes, label: bytes) -> bytes:
    return KMAC256.new(key=key, data=message, custom=label, mac_len=32).digest()


def exchange(port: serial.Serial, kem_key: bytes, sig_key: bytes) -> bytes:
    """Return a session key, once the device has shown that it has the same."""
    secret, ciphertext = MLKEM768PublicKey.from_public_bytes(kem_key).encapsulate()
    port.write(f"exchange {ciphertext.hex()}\n".encode())
    tag, signature = read_value(port, "tag"), read_value(port, "signature")
    try:
        signer = MLDSA65PublicKey.from_public_bytes(sig_key)
        signer.verify(signature, ciphertext + tag, context=b"key exchange")
    except InvalidSignature:
        raise ValueError("the device's signature is not valid") from None
    session_key = kmac(secret, ciphertext, b"session key")
    if not hmac.compare_digest(tag, kmac(session_key, b"", b"confirmation")):
        raise ValueError("the device has another session key")
    return session_key


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", help="such as /dev/ttyUSB0, or what `pqlab sim --pty` prints")
    parser.add_argument("--baud", type=int, default=38400)
    arguments = parser.parse_args()
    try:
        with serial.Serial(arguments.port, arguments.baud, timeout=3) as port:
            read_time(port)
            port.timeout = 60  # a signature may take many attempts
            keys = read_public_keys(port)
            print("device", hashlib.sha256(b"".join(keys)).hexdigest()[:16])
            exchange(port, *keys)
            print("the signature is valid, and the session keys match")
            print(read_time(port))
    except (OSError, ValueError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
