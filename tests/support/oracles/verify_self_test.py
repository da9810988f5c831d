"""The key and the signature of schemes/mldsa/verify_self_test.c, made with dilithium-py's parts."""

import hashlib

MESSAGE = b"self-test"


def expand(oracle, seed):
    """The public key, and a signature of which only z is right."""
    key_bytes = oracle._pk_size()
    stream = hashlib.shake_256(bytes([seed])).digest(key_bytes + oracle._sig_size())
    groups = (([255 * (byte & 1)] * 5, byte < 40) for byte in stream[32:key_bytes:5])
    t1 = b"".join(bytes([group[0] ^ flip, *group[1:]]) for group, flip in groups)
    return stream[:32] + t1, stream[key_bytes:]


def first_valid(oracle):
    """The least seed that has a valid signature, its public key, and that signature."""
    alpha = 2 * oracle.gamma_2
    for seed in range(256):
        pk, draft = expand(oracle, seed)
        rho, t1 = oracle._unpack_pk(pk)
        packed_z = draft[oracle.c_tilde_bytes : -(oracle.k + oracle.omega)]
        z = oracle.M.bit_unpack_z(packed_z, oracle.l, oracle.gamma_1)
        if z.check_norm_bound(oracle.gamma_1 - oracle.beta):
            continue
        w = (oracle._expand_matrix_from_seed(rho) @ z.to_ntt()).from_ntt()
        mu = oracle._h(oracle._h(pk, 64) + bytes(2) + MESSAGE, 64)
        w1 = w.high_bits(alpha).bit_pack_w(oracle.gamma_2)
        commitment = oracle._h(mu + w1, oracle.c_tilde_bytes)
        c = oracle.R.sample_in_ball(commitment, oracle.tau).to_ntt()
        ct = t1.scale(1 << oracle.d).to_ntt().scale(c).from_ntt()
        hints = ct.make_hint(w - ct, alpha)
        if hints.sum_hint() <= oracle.omega:
            return seed, pk, commitment + packed_z + oracle._pack_h(hints)
    raise LookupError("no seed of one byte has a valid signature")
