/* SHA-3 and SHAKE (FIPS 202, section 6) on two Boolean shares, masked to first order.
 *
 * What may leak: lengths, public input, and anything at second order.
 * What may alias: as in keccak.h. The one-call function reads all its input first, so its outputs
 * may overlap its inputs.
 *
 * Stages: init marks SHARE_STATE, absorbs mark ABSORB, squeezes SQUEEZE and wipe marks WIPE. Each
 * permutation within them is a stage PERMUTE.
 */
#ifndef PQLAB_MASKED_GADGETS_SHA3_H
#define PQLAB_MASKED_GADGETS_SHA3_H

#include "kernels/sha3.h"
#include "masked/gadgets/keccak.h"

/* Use: init, any number of absorbs, finish, any number of squeezes, wipe. */
typedef struct {
    pqlab_masked_keccak state;
    size_t rate;
    size_t position; /* bytes of this block already absorbed or squeezed */
} pqlab_masked_sponge;

/* `rate` is a rate of kernels/sha3.h. Draws 200 bytes, all the randomness a sponge ever needs.
 * After PQLAB_ERROR_RANDOM the sponge holds no mask and must not be used. */
pqlab_status pqlab_masked_sponge_init(pqlab_masked_sponge *sponge, size_t rate,
                                      const pqlab_random *masks);
void pqlab_masked_sponge_absorb(pqlab_masked_sponge *sponge, const uint8_t *in0, const uint8_t *in1,
                                size_t length);
void pqlab_masked_sponge_absorb_public(pqlab_masked_sponge *sponge, const uint8_t *in,
                                       size_t length);
/* Absorbs zeros up to the end of a block that has been begun. */
void pqlab_masked_sponge_end_block(pqlab_masked_sponge *sponge);
/* `suffix` holds the domain's bits and the padding's first, as PQLAB_SHAKE_SUFFIX does. */
void pqlab_masked_sponge_finish(pqlab_masked_sponge *sponge, uint8_t suffix);
void pqlab_masked_sponge_squeeze(pqlab_masked_sponge *sponge, uint8_t *out0, uint8_t *out1,
                                 size_t length);
void pqlab_masked_sponge_wipe(pqlab_masked_sponge *sponge);

/* out0 ^ out1 = SHA3-512(in0 ^ in1). If `masks` fails, zeroes the outputs and returns
 * PQLAB_ERROR_RANDOM. A null pointer gives PQLAB_ERROR_ARGUMENT, except an input of length 0. */
pqlab_status pqlab_masked_sha3_512(uint8_t out0[64], uint8_t out1[64], const uint8_t *in0,
                                   const uint8_t *in1, size_t length, const pqlab_random *masks);

#endif
