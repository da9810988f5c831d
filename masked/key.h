/* A KEM's secret key in shares:
 *
 *     s0 || public key || its hash || z0 || s1 || z1
 *
 * What may leak: the parameter set, and anything at second order. What may alias: nothing.
 */
#ifndef PQLAB_MASKED_KEY_H
#define PQLAB_MASKED_KEY_H

#include "masked/gadgets/poly.h"
#include "masked/kem_family.h"

enum { PQLAB_MASKED_SEED_BYTES = 32 }; /* seeds, messages, hashes and z alike */

/* Where polynomial `index` of a share of s starts. */
static inline size_t pqlab_masked_key_s(const pqlab_masked_kem *set, size_t share, size_t index) {
    return share * set->kem->secret_key_bytes + index * set->bits * 32;
}

static inline size_t pqlab_masked_key_public(const pqlab_masked_kem *set) {
    return pqlab_masked_key_s(set, 0, set->rank);
}

static inline size_t pqlab_masked_key_hash(const pqlab_masked_kem *set) {
    return pqlab_masked_key_public(set) + set->kem->public_key_bytes;
}

static inline size_t pqlab_masked_key_z(const pqlab_masked_kem *set, size_t share) {
    return share ? pqlab_masked_key_s(set, 1, set->rank)
                 : pqlab_masked_key_hash(set) + PQLAB_MASKED_SEED_BYTES;
}

static inline size_t pqlab_masked_key_bytes(const pqlab_masked_kem *set) {
    return pqlab_masked_key_z(set, 1) + PQLAB_MASKED_SEED_BYTES;
}

void pqlab_masked_key_read_s(const pqlab_masked_kem *set, pqlab_masked_poly *out,
                             const uint8_t *key, size_t index);
void pqlab_masked_key_write_s(const pqlab_masked_kem *set, uint8_t *key, size_t index,
                              const pqlab_masked_poly *in);
void pqlab_masked_key_read_z(const pqlab_masked_kem *set, pqlab_masked_secret *out,
                             const uint8_t *key);

/* Writes the address of byte `offset` of the job's key, and leaves it in no register. */
void pqlab_masked_key_locate(pqlab_input_address *out, const pqlab_masked_job *job, size_t offset);

/* Copies the public key's hash out of the job's key, so that no hash is given a pointer into it. */
void pqlab_masked_key_read_hash(uint8_t out[PQLAB_MASKED_SEED_BYTES], const pqlab_masked_job *job);

/* Draws the z of the key that the job makes. */
pqlab_status pqlab_masked_key_draw_z(const pqlab_masked_job *job);

/* If `masks` fails, some parts are shared afresh and the others are as they were. */
pqlab_status pqlab_masked_key_refresh(const pqlab_masked_kem *set, uint8_t *key,
                                      const pqlab_random *masks);

/* These two handle the key in the clear. An imported key is all in share 0 until it is refreshed.
 */
void pqlab_masked_key_import(const pqlab_masked_kem *set, uint8_t *key, const uint8_t *secret_key);
pqlab_status pqlab_masked_key_export(const pqlab_masked_kem *set, uint8_t *secret_key,
                                     const uint8_t *key, const pqlab_random *masks);

#endif
