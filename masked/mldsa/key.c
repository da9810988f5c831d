#include "masked/mldsa/key.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "masked/gadgets/refresh.h"
#include "masked/gadgets/release.h"
#include "masked/gadgets/renew.h"

enum { SEED_BYTES = PQLAB_MLDSA_SEED_BYTES, MAX_SHORT_BYTES = 32 * 4 };

pqlab_status pqlab_masked_mldsa_refresh_short(const pqlab_mldsa_parameters *p, uint8_t *key,
                                              size_t index, const pqlab_random *masks) {
    PQLAB_STAGE(REFRESH);
    return pqlab_masked_refresh_bytes(key + pqlab_masked_mldsa_short_at(p, 0, index),
                                      key + pqlab_masked_mldsa_short_at(p, 1, index),
                                      p->short_bytes, masks);
}

/* The polynomials of s1 and s2, three at a time, and then K. */
static void parts(pqlab_key_part *part, const void *set, uint8_t *key, size_t index) {
    enum { AT_ONCE = 3 };
    const pqlab_mldsa_parameters *p = set;
    const size_t count = (size_t)p->k + p->l;
    const size_t first = AT_ONCE * index;
    if (first < count) {
        const size_t bytes = (count - first < AT_ONCE ? count - first : AT_ONCE) * p->short_bytes;
        *part = (pqlab_key_part){{key + pqlab_masked_mldsa_short_at(p, 0, first),
                                  key + pqlab_masked_mldsa_short_at(p, 1, first)},
                                 bytes,
                                 bytes,
                                 pqlab_remask_bits};
    } else if (first < count + AT_ONCE) {
        *part = (pqlab_key_part){
            {key + pqlab_masked_mldsa_k_at(p, 0), key + pqlab_masked_mldsa_k_at(p, 1)},
            SEED_BYTES,
            SEED_BYTES,
            pqlab_remask_bits};
    }
}

pqlab_status pqlab_masked_mldsa_refresh_key(const pqlab_mldsa_parameters *p, uint8_t *key,
                                            const pqlab_random *masks) {
    return pqlab_masked_renew(parts, p, key, masks);
}

pqlab_status pqlab_masked_mldsa_import_key(const pqlab_mldsa_parameters *p, uint8_t *key,
                                           const uint8_t *secret_key, const pqlab_random *masks) {
    const size_t plain_bytes = pqlab_mldsa_t0_at(p, p->k);
    pqlab_masked_copy(key, secret_key, plain_bytes);
    pqlab_wipe(key + plain_bytes, pqlab_masked_mldsa_key_bytes(p) - plain_bytes);
    return pqlab_masked_mldsa_refresh_key(p, key, masks);
}

/* Share 0 lies at `at0` in the key, where the secret belongs in `secret_key`. */
static pqlab_status export_part(uint8_t *secret_key, const uint8_t *key, size_t at0, size_t at1,
                                size_t bytes, const pqlab_random *masks) {
    _Alignas(uint32_t) uint8_t copy[2][MAX_SHORT_BYTES];
    pqlab_masked_copy(copy[0], key + at0, bytes);
    pqlab_masked_copy(copy[1], key + at1, bytes);
    const pqlab_status status = pqlab_masked_release(PQLAB_RELEASE_EXPORT, secret_key + at0,
                                                     copy[0], copy[1], bytes, 0, masks);
    pqlab_wipe(copy, sizeof copy);
    return status;
}

pqlab_status pqlab_masked_mldsa_export_key(const pqlab_mldsa_parameters *p, uint8_t *secret_key,
                                           const uint8_t *key, const pqlab_random *masks) {
    const size_t t0_at = pqlab_mldsa_t0_at(p, 0);
    pqlab_copy(secret_key, key, SEED_BYTES);
    pqlab_copy(secret_key + PQLAB_MLDSA_TR_AT, key + PQLAB_MLDSA_TR_AT, p->tr_bytes);
    pqlab_copy(secret_key + t0_at, key + t0_at, pqlab_mldsa_t0_at(p, p->k) - t0_at);
    PQLAB_TRY(export_part(secret_key, key, pqlab_masked_mldsa_k_at(p, 0),
                          pqlab_masked_mldsa_k_at(p, 1), SEED_BYTES, masks));
    for (size_t i = 0; i < (size_t)p->k + p->l; i++) {
        PQLAB_TRY(export_part(secret_key, key, pqlab_masked_mldsa_short_at(p, 0, i),
                              pqlab_masked_mldsa_short_at(p, 1, i), p->short_bytes, masks));
    }
    return PQLAB_OK;
}
