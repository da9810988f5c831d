#include "masked/mldsa/key.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "kernels/public.h"
#include "masked/gadgets/refresh.h"
#include "masked/gadgets/release.h"
#include "schemes/mldsa/pack.h"

enum { SEED_BYTES = PQLAB_MLDSA_SEED_BYTES, MAX_SHORT_BYTES = 32 * 4 };

pqlab_status pqlab_masked_mldsa_refresh_key(const pqlab_mldsa_parameters *p, uint8_t *key,
                                            const pqlab_random *masks) {
    PQLAB_STAGE(REFRESH);
    PQLAB_TRY(pqlab_masked_refresh_bytes(key + pqlab_masked_mldsa_k_at(p, 0),
                                         key + pqlab_masked_mldsa_k_at(p, 1), SEED_BYTES, masks));
    return pqlab_masked_refresh_bytes(key + pqlab_masked_mldsa_short_at(p, 0, 0),
                                      key + pqlab_masked_mldsa_short_at(p, 1, 0),
                                      ((size_t)p->k + p->l) * p->short_bytes, masks);
}

pqlab_status pqlab_masked_mldsa_import_key(const pqlab_mldsa_parameters *p, uint8_t *key,
                                           const uint8_t *secret_key, const pqlab_random *masks) {
    uint32_t malformed;
    PQLAB_RUN(malformed = pqlab_mldsa_secret_is_malformed(p, secret_key));
    if (PQLAB_PUBLIC_WORD(KEY_FORMAT, malformed)) {
        return PQLAB_ERROR_KEY;
    }
    const size_t plain_bytes = pqlab_mldsa_t0_at(p, p->k);
    pqlab_copy(key, secret_key, plain_bytes);
    pqlab_wipe(key + plain_bytes, pqlab_masked_mldsa_key_bytes(p) - plain_bytes);
    return pqlab_masked_mldsa_refresh_key(p, key, masks);
}

/* `out` holds share 0. */
static pqlab_status export_part(uint8_t *out, const uint8_t *share1, size_t bytes,
                                const pqlab_random *masks) {
    _Alignas(uint32_t) uint8_t copy[MAX_SHORT_BYTES];
    pqlab_copy(copy, share1, bytes);
    const pqlab_status status =
        pqlab_masked_release(PQLAB_RELEASE_EXPORT, out, out, copy, bytes, 0, masks);
    pqlab_wipe(copy, sizeof copy);
    return status;
}

pqlab_status pqlab_masked_mldsa_export_key(const pqlab_mldsa_parameters *p, uint8_t *secret_key,
                                           const uint8_t *key, const pqlab_random *masks) {
    pqlab_copy(secret_key, key, pqlab_mldsa_t0_at(p, p->k));
    PQLAB_TRY(export_part(secret_key + PQLAB_MLDSA_K_AT, key + pqlab_masked_mldsa_k_at(p, 1),
                          SEED_BYTES, masks));
    for (size_t i = 0; i < (size_t)p->k + p->l; i++) {
        PQLAB_TRY(export_part(secret_key + pqlab_mldsa_short_at(p, i),
                              key + pqlab_masked_mldsa_short_at(p, 1, i), p->short_bytes, masks));
    }
    return PQLAB_OK;
}
