"""What messages call the values of the key and signature operations."""

TITLES = {
    "pk": "public key",
    "sk": "secret key",
    "seed": "seed",
    "ct": "ciphertext",
    "ss": "shared secret",
    "sig": "signature",
    "mu": "message hash",
}


def title(scheme: str, name: str) -> str:
    """Such as "an ml-kem-768 public key"."""
    return f"{'an' if scheme.startswith('ml-') else 'a'} {scheme} {TITLES[name]}"
