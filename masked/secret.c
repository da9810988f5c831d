#include "masked/secret.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"

enum { SECRET_BYTES = PQLAB_KEM_SHARED_SECRET_BYTES, MAX_PACKED_BYTES = 32 * 11 };

pqlab_status pqlab_masked_secret_draw(pqlab_masked_secret *out, const pqlab_random *coins) {
    PQLAB_TRY(pqlab_masked_draw(out->share[0], SECRET_BYTES, coins));
    return pqlab_masked_draw(out->share[1], SECRET_BYTES, coins);
}

PQLAB_PHASE void copy_share(uint32_t *out, const uint8_t *in) {
    pqlab_copy((uint8_t *)out, in, SECRET_BYTES);
}

void pqlab_masked_secret_read(pqlab_masked_secret *out, const uint8_t *in0, const uint8_t *in1) {
    PQLAB_RUN(copy_share(out->share[0], in0));
    PQLAB_RUN(copy_share(out->share[1], in1));
}

pqlab_status pqlab_masked_hash_start_many(pqlab_masked_sponge *sponge, pqlab_hash function,
                                          const pqlab_masked_secret *secrets, size_t count,
                                          const uint8_t *tail, size_t tail_bytes,
                                          const pqlab_random *masks) {
    PQLAB_TRY(pqlab_masked_sponge_init(sponge, (size_t)function >> 8, masks));
    for (size_t i = 0; i < count; i++) {
        pqlab_masked_sponge_absorb(sponge, (const uint8_t *)secrets[i].share[0],
                                   (const uint8_t *)secrets[i].share[1], SECRET_BYTES);
    }
    if (tail_bytes > 0) {
        pqlab_masked_sponge_absorb_public(sponge, tail, tail_bytes);
    }
    pqlab_masked_sponge_finish(sponge, (uint8_t)function);
    return PQLAB_OK;
}

void pqlab_masked_squeeze_secret(pqlab_masked_sponge *sponge, pqlab_masked_secret *out) {
    pqlab_masked_sponge_squeeze(sponge, (uint8_t *)out->share[0], (uint8_t *)out->share[1],
                                SECRET_BYTES);
}

pqlab_status pqlab_masked_hash(pqlab_masked_secret *first, pqlab_masked_secret *second,
                               pqlab_hash function, const pqlab_masked_secret *secret,
                               const uint8_t *tail, size_t tail_bytes, const pqlab_random *masks) {
    pqlab_masked_sponge sponge;
    PQLAB_TRY(pqlab_masked_hash_start(&sponge, function, secret, tail, tail_bytes, masks));
    pqlab_masked_squeeze_secret(&sponge, first);
    if (second) {
        pqlab_masked_squeeze_secret(&sponge, second);
    }
    pqlab_masked_sponge_wipe(&sponge);
    return PQLAB_OK;
}

pqlab_status pqlab_masked_bind_ciphertext(const pqlab_kem *kem, pqlab_masked_secret *secret,
                                          pqlab_hash function, const uint8_t *ciphertext,
                                          const pqlab_random *masks) {
    uint8_t digest[SECRET_BYTES];
    PQLAB_STAGE(HASH);
    pqlab_sha3_256(digest, ciphertext, kem->ciphertext_bytes);
    return pqlab_masked_hash(secret, NULL, function, secret, digest, sizeof digest, masks);
}

pqlab_status pqlab_masked_release_seed(uint8_t out[32], pqlab_masked_secret *seed,
                                       const pqlab_random *masks) {
    PQLAB_STAGE(RELEASE);
    PQLAB_TRY(pqlab_masked_release(PQLAB_RELEASE_MATRIX_SEED, out, seed->share[0], seed->share[1],
                                   SECRET_BYTES, 0, masks));
    PQLAB_PUBLIC_BYTES(MATRIX_SEED, out, SECRET_BYTES);
    return PQLAB_OK;
}

/* Not inlined, so that its buffers do not add to the comparison's. */
__attribute__((noinline)) static pqlab_status release_planes(pqlab_release tag, uint8_t *out,
                                                             pqlab_masked_poly *poly,
                                                             unsigned width,
                                                             const pqlab_random *masks) {
    _Alignas(uint32_t) uint8_t packed[2][MAX_PACKED_BYTES];
    pqlab_masked_pack_planes(packed[0], packed[1], poly, width);
    const pqlab_status status =
        pqlab_masked_release(tag, out, packed[0], packed[1], (size_t)32 * width, 0, masks);
    pqlab_wipe(packed, sizeof packed);
    return status;
}

pqlab_status pqlab_masked_sink_put(pqlab_masked_sink *sink, pqlab_masked_poly *poly, unsigned width,
                                   const pqlab_random *masks) {
    const size_t bytes = (size_t)32 * width;
    if (sink->out) {
        PQLAB_STAGE(RELEASE);
        sink->out += bytes;
        return release_planes(sink->tag, sink->out - bytes, poly, width, masks);
    }
    PQLAB_STAGE(COMPARE);
    sink->expected += bytes;
    return pqlab_masked_compare(sink->equal, poly, sink->expected - bytes, width, masks);
}
