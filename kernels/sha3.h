/* SHA-3 and SHAKE (FIPS 202, section 6).
 *
 * What may leak: lengths. No branch or address depends on the data.
 * What may alias: the one-call functions read all their input first, so `out` may overlap `in`.
 */
#ifndef PQLAB_KERNELS_SHA3_H
#define PQLAB_KERNELS_SHA3_H

#include "kernels/keccak.h"

/* Rates, in bytes. */
#define PQLAB_SHAKE128_RATE 168
#define PQLAB_SHAKE256_RATE 136
#define PQLAB_SHA3_256_RATE 136
#define PQLAB_SHA3_512_RATE 72

/* The domain bits, followed by the first bit of the padding. */
#define PQLAB_SHA3_SUFFIX 0x06
#define PQLAB_SHAKE_SUFFIX 0x1f

/* Use: init, any number of absorbs, finish, any number of squeezes. The caller wipes it. */
typedef struct {
    uint32_t state[PQLAB_KECCAK_WORDS];
    size_t rate;
    size_t position; /* bytes of this block already absorbed or squeezed */
} pqlab_sponge;

/* `rate` is one of the rates above. */
void pqlab_sponge_init(pqlab_sponge *sponge, size_t rate);
void pqlab_sponge_absorb(pqlab_sponge *sponge, const uint8_t *in, size_t length);
void pqlab_sponge_finish(pqlab_sponge *sponge, uint8_t suffix);
void pqlab_sponge_squeeze(pqlab_sponge *sponge, uint8_t *out, size_t length);

/* Init, one absorb and finish: leaves SHAKE128(in) ready to squeeze. */
void pqlab_shake128_start(pqlab_sponge *sponge, const uint8_t *in, size_t length);

/* These wipe their state. */
void pqlab_sha3_256(uint8_t out[32], const uint8_t *in, size_t length);
void pqlab_sha3_512(uint8_t out[64], const uint8_t *in, size_t length);
void pqlab_shake128(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);
void pqlab_shake256(uint8_t *out, size_t out_length, const uint8_t *in, size_t length);

#endif
