"""Says why the firmware refuses a key of the right size."""

_RANGE = "a coefficient of its secret lies outside the scheme's range"
# By a part of the scheme's name, and the key.
_FAULTS = {
    ("ml-kem", "pk"): "a coefficient is not below 3329 (the modulus check of FIPS 203, 7.2)",
    ("ml-kem", "sk"): "its hash is not that of its public key (the hash check of FIPS 203, 7.3)",
    ("kyber", "sk"): "its hash is not that of its public key",
    ("saber", "sk"): _RANGE,
    ("ntruh", "sk"): "its first two polynomials are not each other's inverses mod 3",
    (
        "761",
        "sk",
    ): "its secret has the wrong range or weight, or its hash is not that of its public key",
    ("ml-dsa", "sk"): _RANGE,
    ("dilithium", "sk"): _RANGE,
}


def key_fault(scheme: str, key: str) -> str:
    """The reason for refusing a scheme's "pk" or "sk"."""
    reasons = (why for (part, which), why in _FAULTS.items() if part in scheme and which == key)
    return next(reasons, "it fails the scheme's key check")
