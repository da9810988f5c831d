/* What the schemes do alike with secrets in shares: draw them, hash them, and release the matrix
 * seed. Under an audit, each credits what it makes and debits what it takes.
 *
 * What may leak: public inputs, and anything at second order.
 * What may alias: an output secret may be the input one.
 */
#ifndef PQLAB_MASKED_SECRET_H
#define PQLAB_MASKED_SECRET_H

#include "masked/gadgets/audit.h"
#include "masked/gadgets/compare.h"
#include "masked/gadgets/release.h"
#include "masked/gadgets/sha3.h"

/* A hash function, as its rate and its suffix. */
typedef enum {
    PQLAB_HASH_SHA3_256 = PQLAB_SHA3_256_RATE << 8 | PQLAB_SHA3_SUFFIX,
    PQLAB_HASH_SHA3_512 = PQLAB_SHA3_512_RATE << 8 | PQLAB_SHA3_SUFFIX,
    PQLAB_HASH_SHAKE128 = PQLAB_SHAKE128_RATE << 8 | PQLAB_SHAKE_SUFFIX,
    PQLAB_HASH_SHAKE256 = PQLAB_SHAKE256_RATE << 8 | PQLAB_SHAKE_SUFFIX,
} pqlab_hash;

/* A seed, as two draws from `coins`. PQLAB_ERROR_RANDOM if they are equal: they are compared in
 * shares, and only that verdict is released. A seed of seed_source.h may have any value. */
pqlab_status pqlab_masked_secret_draw(pqlab_masked_secret *out, const pqlab_random *coins,
                                      const pqlab_random *masks);

void pqlab_masked_secret_read(pqlab_masked_secret *out, const uint8_t *in0, const uint8_t *in1);
void pqlab_masked_secret_write(uint8_t *out0, uint8_t *out1, const pqlab_masked_secret *in);

/* Shares the secrets afresh, in place, and leaves function(secrets || tail) ready to squeeze.
 * `tail` is public. The caller wipes `sponge`. */
pqlab_status pqlab_masked_hash_start_many(pqlab_masked_sponge *sponge, pqlab_hash function,
                                          pqlab_masked_secret *secrets, size_t count,
                                          const uint8_t *tail, size_t tail_bytes,
                                          const pqlab_random *masks);

static inline pqlab_status pqlab_masked_hash_start(pqlab_masked_sponge *sponge, pqlab_hash function,
                                                   pqlab_masked_secret *secret, const uint8_t *tail,
                                                   size_t tail_bytes, const pqlab_random *masks) {
    return pqlab_masked_hash_start_many(sponge, function, secret, 1, tail, tail_bytes, masks);
}

void pqlab_masked_squeeze_secret(pqlab_masked_sponge *sponge, pqlab_masked_secret *out,
                                 const pqlab_random *masks);

/* The first 32 bytes of such a hash, and unless `second` is null the next 32. */
pqlab_status pqlab_masked_hash(pqlab_masked_secret *first, pqlab_masked_secret *second,
                               pqlab_hash function, pqlab_masked_secret *secret,
                               const uint8_t *tail, size_t tail_bytes, const pqlab_random *masks);

/* The last step of the round-3 KEMs: secret = function(secret || SHA3-256(ciphertext)). */
pqlab_status pqlab_masked_bind_ciphertext(const pqlab_kem *kem, pqlab_masked_secret *secret,
                                          pqlab_hash function, const uint8_t *ciphertext,
                                          const pqlab_random *masks);

/* Takes the matrix seed out of its shares. */
pqlab_status pqlab_masked_release_seed(uint8_t out[32], pqlab_masked_secret *seed,
                                       const pqlab_random *masks);

#endif
