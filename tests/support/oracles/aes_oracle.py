"""AES-256-CTR from OpenSSL, and the keys to try."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

# One stride, each way to end within a batch of four, NTRU LPRime's length, and the most.
LENGTHS = (128, 256, 384, 512, 640, 3072, 4096)


def key_stream(key, length):
    return Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor().update(bytes(length))


def keys(rng):
    return [bytes(32), b"\xff" * 32, bytes(range(32)), *(rng.bytes(32) for _ in range(3))]
