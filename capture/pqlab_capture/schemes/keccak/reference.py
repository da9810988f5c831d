"""A plain, slow Keccak-f[1600], which campaigns check the device's outputs against."""

_LANE = (1 << 64) - 1


def _rotate(lane: int, amount: int) -> int:
    return (lane << amount | lane >> 64 - amount) & _LANE


def keccak_f1600(state: bytes) -> bytes:
    """The permutation of FIPS 202, section 3.3. Lane (x, y) is number x + 5y."""
    a = [int.from_bytes(state[i : i + 8], "little") for i in range(0, 200, 8)]
    register = 1
    for _ in range(24):
        parity = [a[x] ^ a[x + 5] ^ a[x + 10] ^ a[x + 15] ^ a[x + 20] for x in range(5)]
        effect = [parity[x - 1] ^ _rotate(parity[(x + 1) % 5], 1) for x in range(5)]
        a = [lane ^ effect[i % 5] for i, lane in enumerate(a)]
        b = a.copy()
        x, y = 1, 0
        for t in range(24):
            source = x + 5 * y
            x, y = y, (2 * x + 3 * y) % 5
            b[x + 5 * y] = _rotate(a[source], (t + 1) * (t + 2) // 2 % 64)
        a = [
            b[row + x] ^ ~b[row + (x + 1) % 5] & b[row + (x + 2) % 5]
            for row in range(0, 25, 5)
            for x in range(5)
        ]
        for j in range(7):
            a[0] ^= (register & 1) << 2**j - 1
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
    return b"".join(lane.to_bytes(8, "little") for lane in a)
