/* SPDX-License-Identifier: Apache-2.0 */
/* SHAKE256 (FIPS 202) and KMAC256 (SP 800-185), masked to first order. With them a shared secret
 * becomes session keys, or is combined with a classical secret, without leaving its shares.
 *
 * Shares are Boolean: a value is the XOR of its two. The library masks each secret input afresh as
 * it reads it, and never writes to an input, which may be in flash. Interrupts, privilege and
 * `masks` are as in pqlab/masked_kem.h, and no length makes interrupts wait longer.
 *
 * Shares may have any length and alignment, and may lie back to back. One case cannot be protected,
 * and gives PQLAB_ERROR_ARGUMENT: fewer than 8 bytes, with both shares on a bus that the library
 * cannot clear. One bus serves the addresses from 0x20000000 (SRAM), and another those below it
 * (flash and core-coupled RAM). The library can clear the stack's bus and the hash state's, and for
 * inputs that of flash. So for such shares, hash in pieces, with the state in the same RAM as they.
 *
 * What may leak: lengths, public inputs, an unshared input as it is read, exported output, and
 * anything at second order. That includes a word that holds both shares of one byte, as it does
 * when they are under 4 bytes apart: every access moves the whole word.
 * What may alias: the outputs of a one-call function may overlap its inputs, and are zeroed all the
 * same if `masks` fails. Two shares that overlap each other are refused.
 */
#ifndef PQLAB_MASKED_HASH_H
#define PQLAB_MASKED_HASH_H

#include <pqlab/masked_kem.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How an input is held. */
typedef enum { PQLAB_INPUT_PUBLIC = 1, PQLAB_INPUT_UNSHARED, PQLAB_INPUT_SHARES } pqlab_input_kind;

/* Points to some bytes to hash. Make it with one of the four functions below. Its pointers may be
 * null if it has no bytes. */
typedef struct {
    pqlab_input_kind kind;
    const void *share[2];
    size_t bytes;
} pqlab_input;

/* Bytes that need no protection, such as a label or a ciphertext. */
static inline pqlab_input pqlab_input_public(const void *data, size_t bytes) {
    const pqlab_input input = {PQLAB_INPUT_PUBLIC, {data, NULL}, bytes};
    return input;
}

/* A secret in one piece, such as that of an unmasked ECDH. It is read once, and that is not
 * protected. All that follows from it is. */
static inline pqlab_input pqlab_input_unshared(const void *secret, size_t bytes) {
    const pqlab_input input = {PQLAB_INPUT_UNSHARED, {secret, NULL}, bytes};
    return input;
}

/* A secret as two shares of `bytes` each. */
static inline pqlab_input pqlab_input_shares(const void *share0, const void *share1, size_t bytes) {
    const pqlab_input input = {PQLAB_INPUT_SHARES, {share0, share1}, bytes};
    return input;
}

/* The shared secret of a masked KEM. */
static inline pqlab_input pqlab_input_secret(const pqlab_masked_secret *secret) {
    return pqlab_input_shares(secret ? secret->share[0] : NULL, secret ? secret->share[1] : NULL,
                              PQLAB_KEM_SHARED_SECRET_BYTES);
}

/* The next three derive `out_bytes`, at least 1, in one call, as the shares `out0` and `out1`. */

/* SHAKE256 of `count` inputs, end to end. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_shake256(void *out0, void *out1, size_t out_bytes,
                                   const pqlab_input *inputs, size_t count,
                                   const pqlab_random *masks);

/* KMAC256. It is also the KDF of SP 800-108r1, section 4.4: `key` is the secret, `message` is that
 * standard's context, and `custom`, the public customization string, is its label. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kmac256(void *out0, void *out1, size_t out_bytes, pqlab_input key,
                                  pqlab_input message, const void *custom, size_t custom_bytes,
                                  const pqlab_random *masks);

/* The one-step KDF of SP 800-56C r2, section 4.1, with KMAC256. The `count` inputs, end to end, are
 * the secrets that make up Z, and then FixedInfo. A salt of no bytes stands for the default, which
 * is 132 zeros. Nothing marks where one input ends, so your protocol must fix their lengths. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_one_step_kdf(void *out0, void *out1, size_t out_bytes, pqlab_input salt,
                                       const pqlab_input *inputs, size_t count,
                                       const pqlab_random *masks);

/* A hash in pieces: a start, any number of absorbs, any number of squeezes and exports, and a wipe.
 * Its contents are private, and hold shares. It works only where it was started: a copy would use
 * the same masks again, and is refused.
 *
 * Any error wipes it, and every call but a start then gives PQLAB_ERROR_ARGUMENT. So does a call
 * out of order. No output can thus come from a hash that missed an input. */
typedef struct {
    uintptr_t opaque[432 / sizeof(uintptr_t) + 14];
} pqlab_masked_hash_state;

/* Starts SHAKE256, whose output has no end. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_shake256_start(pqlab_masked_hash_state *hash, const pqlab_random *masks);

/* Starts KMAC256. Its output depends on `out_bytes`, at least 1, which is the total of all squeezes
 * and exports. More is refused, and the last byte wipes `hash`. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_kmac256_start(pqlab_masked_hash_state *hash, size_t out_bytes,
                                        pqlab_input key, const void *custom, size_t custom_bytes,
                                        const pqlab_random *masks);

/* Adds the next piece of the message. Kinds of input may come in any order. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_hash_absorb(pqlab_masked_hash_state *hash, pqlab_input input,
                                      const pqlab_random *masks);

/* Writes the next bytes of output, as two shares. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_hash_squeeze(pqlab_masked_hash_state *hash, void *out0, void *out1,
                                       size_t bytes);

/* Writes the next bytes of output in the clear: a tag, a nonce, or a key for a peripheral that
 * takes no shares. Those bytes may leak. The inputs and all other output stay protected. */
PQLAB_MUST_CHECK
pqlab_status pqlab_masked_hash_export(pqlab_masked_hash_state *hash, void *out, size_t bytes,
                                      const pqlab_random *masks);

/* Zeroes `hash`, whatever it holds. It may be null. */
void pqlab_masked_hash_wipe(pqlab_masked_hash_state *hash);

#ifdef __cplusplus
}
#endif

#endif
