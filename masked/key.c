#include "masked/key.h"

#include "kernels/bytes.h"
#include "kernels/ct.h"
#include "masked/gadgets/renew.h"
#include "masked/secret.h"

enum { SEED_BYTES = PQLAB_MASKED_SEED_BYTES };

void pqlab_masked_key_read_s(const pqlab_masked_kem *set, pqlab_masked_poly *out,
                             const uint8_t *key, size_t index) {
    pqlab_masked_unpack(out, key + pqlab_masked_key_s(set, 0, index),
                        key + pqlab_masked_key_s(set, 1, index), set->bits);
}

void pqlab_masked_key_write_s(const pqlab_masked_kem *set, uint8_t *key, size_t index,
                              const pqlab_masked_poly *in) {
    pqlab_masked_pack(key + pqlab_masked_key_s(set, 0, index),
                      key + pqlab_masked_key_s(set, 1, index), in, set->bits);
}

void pqlab_masked_key_read_z(const pqlab_masked_kem *set, pqlab_masked_secret *out,
                             const uint8_t *key) {
    pqlab_masked_secret_read(out, key + pqlab_masked_key_z(set, 0),
                             key + pqlab_masked_key_z(set, 1));
}

__attribute__((noinline)) void pqlab_masked_key_locate(pqlab_input_address *out,
                                                       const pqlab_masked_job *job, size_t offset) {
    *out = job->key + offset;
    pqlab_masked_clear();
}

void pqlab_masked_key_read_hash(uint8_t out[SEED_BYTES], const pqlab_masked_job *job) {
    pqlab_masked_copy(out, job->key + pqlab_masked_key_hash(job->set), SEED_BYTES);
}

pqlab_status pqlab_masked_key_draw_z(const pqlab_masked_job *job) {
    pqlab_masked_secret z;
    const pqlab_status status = pqlab_masked_secret_draw(&z, job->coins, job->masks);
    pqlab_masked_secret_write(job->key_out + pqlab_masked_key_z(job->set, 0),
                              job->key_out + pqlab_masked_key_z(job->set, 1), &z);
    pqlab_wipe(&z, sizeof z);
    return status;
}

/* z, and then the polynomials of s. */
static void parts(pqlab_key_part *part, const void *described, uint8_t *key, size_t index) {
    const pqlab_masked_kem *set = described;
    if (index == 0) {
        *part =
            (pqlab_key_part){{key + pqlab_masked_key_z(set, 0), key + pqlab_masked_key_z(set, 1)},
                             SEED_BYTES,
                             SEED_BYTES,
                             pqlab_remask_bits};
    } else if (index <= set->rank) {
        const size_t bytes = (size_t)32 * set->bits;
        /* Not by the modulus: a wrong width has been refused with the key's length. */
        const bool is_prime = set->bits == 12;
        *part = (pqlab_key_part){{key + pqlab_masked_key_s(set, 0, index - 1),
                                  key + pqlab_masked_key_s(set, 1, index - 1)},
                                 bytes,
                                 is_prime ? sizeof(pqlab_share) : bytes,
                                 is_prime ? pqlab_remask_mod_3329 : pqlab_remask_mod_8192};
    }
}

pqlab_status pqlab_masked_key_refresh(const pqlab_masked_kem *set, uint8_t *key,
                                      const pqlab_random *masks) {
    return pqlab_masked_renew(parts, set, key, masks);
}

void pqlab_masked_key_import(const pqlab_masked_kem *set, uint8_t *key, const uint8_t *secret_key) {
    const size_t plain_bytes = set->kem->secret_key_bytes;
    pqlab_masked_copy(key, secret_key, plain_bytes);
    pqlab_wipe(key + plain_bytes, pqlab_masked_key_bytes(set) - plain_bytes);
}

pqlab_status pqlab_masked_key_export(const pqlab_masked_kem *set, uint8_t *secret_key,
                                     const uint8_t *key, const pqlab_random *masks) {
    const size_t public_part = pqlab_masked_key_public(set);
    const size_t z_offset = pqlab_masked_key_z(set, 0);
    pqlab_masked_secret z;
    pqlab_masked_poly s;
    pqlab_copy(secret_key + public_part, key + public_part, z_offset - public_part);
    pqlab_masked_key_read_z(set, &z, key);
    pqlab_status status = pqlab_masked_release(PQLAB_RELEASE_EXPORT, secret_key + z_offset,
                                               z.share[0], z.share[1], SEED_BYTES, 0, masks);
    for (size_t i = 0; i < set->rank && status == PQLAB_OK; i++) {
        pqlab_masked_key_read_s(set, &s, key, i);
        status = pqlab_masked_release(PQLAB_RELEASE_EXPORT, &s.share[0], &s.share[0], &s.share[1],
                                      sizeof s.share[0], set->modulus, masks);
        PQLAB_RUN(
            pqlab_share_pack(secret_key + pqlab_masked_key_s(set, 0, i), &s.share[0], set->bits));
    }
    pqlab_wipe(&z, sizeof z);
    pqlab_wipe(&s, sizeof s);
    return status;
}
