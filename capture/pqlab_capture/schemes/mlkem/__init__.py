"""ML-KEM and round-3 Kyber."""
