"""Usage: embed_key.py PUBLIC_KEY OUTPUT. The build runs it, to put the key in a C array."""

import sys
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.mldsa import MLDSA65PublicKey
from cryptography.hazmat.primitives.serialization import load_der_public_key, load_pem_public_key


def main(source: Path, output: Path) -> None:
    content = source.read_bytes()
    load = load_pem_public_key if b"-----BEGIN" in content else load_der_public_key
    try:
        key = load(content)
    except ValueError:
        key = None
    if not isinstance(key, MLDSA65PublicKey):
        sys.exit(f"{source} is no ML-DSA-65 public key; `openssl pkey -pubout` writes one")
    output.write_text(", ".join(map(str, key.public_bytes_raw())) + "\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
