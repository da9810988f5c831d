"""Runs the constant-time check on one build."""

import pqlab

# Between them they have every sampler, width and rounding. `pqlab timing` runs all the others too.
SCHEMES = [
    *("lightsaber", "saber", "firesaber", "ml-kem-512", "kyber1024", "keccak"),
    *("ml-dsa-44.keygen", "ml-dsa-44.sign", "dilithium3.keygen", "dilithium3.sign"),
    *("ntruhps2048677.encaps", "ntruhrss701.decaps", "sntrup761.keygen-retry", "ntrulpr761.encaps"),
]
SEED = 15  # few attempts, but both accepted and rejected ones


def check(schemes, **options):
    (outcome,) = pqlab.timing(schemes, runs=1, seed=SEED, **options)
    return outcome
